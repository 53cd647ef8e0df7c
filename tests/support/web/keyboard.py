"""Uses a page by keys alone, and checks at every stop that the focus can be seen."""

MAX_STOPS = 150
# What is wrong with the focus, if anything. A sticky bar may not cover it.
FAULT = """() => {
    const element = document.activeElement;
    if (element === document.body) return null;
    const { outlineStyle, outlineWidth } = getComputedStyle(element);
    if (outlineStyle === "none" || parseFloat(outlineWidth) < 2) return `no outline: ${element.outerHTML}`;
    const { left, right, top, bottom } = element.getClientRects()[0];
    const middle = (from, to, most) => (Math.max(from, 0) + Math.min(to, most)) / 2;
    const onTop = document.elementFromPoint(middle(left, right, innerWidth), middle(top, bottom, innerHeight));
    return element.contains(onTop) ? null : `out of sight: ${element.outerHTML}`;
}"""
# The same, for all that Tab stops at. Focusing each by script is much quicker than pressing the key.
ALL_FAULTS = f"""() => [...document.querySelectorAll("a[href], button, input, select, textarea, summary, [tabindex]")]
    .filter((element) => element.tabIndex >= 0 && !element.disabled && element.checkVisibility())
    .flatMap((element) => (element.focus({{ focusVisible: true }}), ({FAULT})() ?? []))"""


class Keyboard:
    """A user of a Playwright page who has no mouse."""

    def __init__(self, page):
        self.page = page
        # Playwright asks Chromium to report file choosers at the first listener, and does not wait for it to agree.
        # Listening only from just before the key press would now and then miss the chooser.
        page.on("filechooser", lambda _chooser: None)

    def reach(self, target):
        """Press Tab until the target has the focus."""
        target.wait_for()
        self.page.wait_for_load_state()
        for _stop in range(MAX_STOPS):
            if target.evaluate("element => element === document.activeElement"):
                return
            self.page.keyboard.press("Tab")
            self._check_focus()
        raise AssertionError(f"Tab never reaches {target}")

    def _check_focus(self):
        """Wait until the focus can be seen. On a busy machine the page may still be scrolling or drawing."""
        for _look in range(50):
            if (fault := self.page.evaluate(FAULT)) is None:
                return
            self.page.wait_for_timeout(100)
        raise AssertionError(fault)

    def press(self, role, name, key="Enter"):
        self.reach(self.page.get_by_role(role, name=name, exact=True))
        self.page.keyboard.press(key)

    def go(self, role, name):
        """Press a link or a button that leads to another page, and wait for that page."""
        self.reach(self.page.get_by_role(role, name=name, exact=True))
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def type(self, label, text):
        self.reach(self.page.get_by_label(label, exact=True))
        self.page.keyboard.type(text)

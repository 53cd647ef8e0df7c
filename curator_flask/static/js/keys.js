// A key presses the visible button that shows it. Keys are inert while typing, Esc leaves a field, and keys can be switched off.
{
  const toggle = document.querySelector("[data-keys-switch]");
  const show = () => document.documentElement.classList.toggle("with-keys", localStorage.getItem("keys") !== "off");
  let isPressed = false;

  if (toggle) {
    toggle.hidden = false;
    toggle.control.checked = show();
    toggle.control.addEventListener("change", () => {
      localStorage.setItem("keys", toggle.control.checked ? "on" : "off");
      show();
    });
    addEventListener("pageshow", () => (isPressed = false));
    addEventListener("keydown", (event) => {
      if (event.key === "Escape" && event.target.matches("textarea, select, input")) return event.target.blur();
      const isTyping = event.target.matches("textarea, input:not([type=checkbox], [type=radio])");
      // A held or hurried key must not mark an answer that has not been shown yet.
      if (isTyping || isPressed || event.repeat || event.ctrlKey || event.metaKey || event.altKey || !show()) return;
      const button = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
      isPressed = Boolean(button);
      if (!button) return;
      event.preventDefault(); // In a list, the key would also choose the first entry that starts with it.
      button.click();
    });
  }
}

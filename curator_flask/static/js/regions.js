// Keeps a page's [data-region] parts up to date with what the server renders.
// They are changed in place, so that focus, scrolling, open details and typed text are left alone.
const curator = {
  update(html) {
    const fresh = new DOMParser().parseFromString(html, "text/html");
    for (const region of document.querySelectorAll("[data-region]")) {
      const replacement = fresh.getElementById(region.id);
      if (!replacement || replacement.isEqualNode(region)) continue;
      Idiomorph.morph(region, replacement, {
        callbacks: {
          beforeAttributeUpdated: (name, node) => name !== "open" && !(name === "value" && node.type === "text"),
        },
      });
    }
  },
};

(async function poll() {
  const EVERY_MS = 1000;
  for (let marker; (marker = document.querySelector("[data-poll]")); ) {
    await new Promise((resolve) => setTimeout(resolve, EVERY_MS));
    if (document.hidden) continue;
    const response = await fetch(marker.dataset.poll).catch(() => null);
    const html = response?.ok ? await response.text().catch(() => null) : null;
    document.documentElement.classList.toggle("offline", html === null);
    // What the page showed is over, deleted, or behind a login that has ended.
    if (response && (response.redirected || response.status === 404)) return location.reload();
    if (html !== null) curator.update(html);
  }
})();

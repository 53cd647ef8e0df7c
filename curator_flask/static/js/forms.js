// Conveniences. Every form works without them.

// Times are written on the server, in this zone unless the user chose another.
document.cookie = `curator_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;

// A form that has a preview sends itself on each change, and takes the newest reply.
for (const form of document.querySelectorAll("form[data-refreshes]")) {
  let newest = 0;
  form.addEventListener("change", async () => {
    const number = ++newest;
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.getAttribute("action"), { method: "POST", body }).catch(() => null);
    const html = response?.ok && (await response.text());
    if (html && number === newest) curator.update(html);
  });
}

// Leaving a form that holds unsaved work asks first.
for (const form of document.querySelectorAll("form[data-guarded]")) {
  form.addEventListener("input", () => (form.dataset.guarded = "unsaved"));
  form.addEventListener("submit", () => (form.dataset.guarded = ""));
  addEventListener("beforeunload", (event) => form.dataset.guarded && event.preventDefault());
}

for (const button of document.querySelectorAll("[data-prints]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

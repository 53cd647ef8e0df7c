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

// Leaving a page whose form holds unsaved text asks first. That includes a form that came back with an error.
{
  const TEXT = "textarea, input:is([type=text], [type=number], [type=email], :not([type]))";
  const guarded = "form[method=post]:not([data-unguarded])";
  const unsaved = new Set(document.querySelectorAll(`[data-unsaved], main:has(.error-summary) ${guarded}:has(${TEXT})`));
  addEventListener("input", ({ target }) => {
    if (target.form?.matches(`${guarded}:has(${TEXT})`)) unsaved.add(target.form);
  });
  addEventListener("submit", ({ target }) => unsaved.delete(target));
  addEventListener("beforeunload", (event) => [...unsaved].some((form) => form.isConnected) && event.preventDefault());
}

for (const button of document.querySelectorAll("[data-prints]")) {
  button.hidden = false;
  button.addEventListener("click", () => print());
}

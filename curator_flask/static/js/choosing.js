// The keys for choosing references. A number picks an answer to the present question and moves to the next one,
// E types another answer, and Enter saves. Tab and the arrows work as in any form.
for (const form of document.querySelectorAll("form[data-choosing]")) {
  const questions = [...form.querySelectorAll(".question")];
  const radiosOf = (question) => [...question.querySelectorAll("[type=radio]")];
  const boxOf = (question) => question.querySelector("textarea");
  const isAnswered = (question) => radiosOf(question).some((radio) => radio.checked) || boxOf(question).value.trim();
  let present = questions[0];
  let isSent = false;

  const makePresent = (question) => {
    present = question;
    for (const other of questions) other.classList.toggle("is-present", other === question);
  };
  // Returns false if every question has an answer.
  const moveOn = () => {
    const index = questions.indexOf(present);
    const next = [...questions.slice(index + 1), ...questions.slice(0, index)].find((other) => !isAnswered(other));
    next?.focus();
    return Boolean(next);
  };
  const edit = () => {
    const box = boxOf(present);
    const start = radiosOf(present).find((radio) => radio.checked) ?? radiosOf(present)[0];
    box.value ||= start?.nextElementSibling.textContent ?? "";
    box.focus();
    box.select();
  };

  makePresent(present);
  form.addEventListener("focusin", ({ target }) => makePresent(target.closest(".question") ?? present));
  // A question has a ticked answer or a typed one, never both.
  form.addEventListener("input", ({ target }) => {
    const question = target.closest(".question");
    if (target.type === "radio") boxOf(question).value = "";
    else for (const radio of radiosOf(question)) radio.checked = false;
  });
  form.addEventListener("submit", () => (isSent = true));
  addEventListener("pageshow", () => (isSent = false));
  addEventListener("keydown", (event) => {
    const usesKeys = document.documentElement.classList.contains("with-keys");
    if (!usesKeys || isSent || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const isTyping = event.target.matches("textarea");
    if (event.key === "Enter" && !event.shiftKey && !event.target.matches("a, button, summary")) {
      event.preventDefault();
      if (!isTyping || !moveOn()) form.requestSubmit();
    } else if (!isTyping && /^[1-9]$/.test(event.key) && radiosOf(present)[event.key - 1]) {
      radiosOf(present)[event.key - 1].click();
      if (!moveOn()) present.focus();
    } else if (!isTyping && event.key.toLowerCase() === "e") {
      event.preventDefault();
      edit();
    }
  });
}

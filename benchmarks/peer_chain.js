// The three steps of the usual suite as one promptfoo provider on bare fetch, which is its fastest set-up.
module.exports = class Chain {
  constructor({ config }) {
    this.config = config;
  }

  id() {
    return this.config.model;
  }

  async callApi(document) {
    const { url, model, steps } = this.config;
    const answers = [];
    for (let step = 0; step < steps; step++) {
      const messages = [{ role: "user", content: [`Step ${step}: ${document}`, ...answers].join("\n\n") }];
      const reply = await fetch(`${url}/chat/completions`, { method: "POST", body: JSON.stringify({ model, messages }) });
      answers.push((await reply.json()).choices[0].message.content);
    }
    return { output: answers.join("|") };
  }
};

description: two prompts
prompts:
  - {label: plain, raw: "What is {{number}} + 10?"}
  - label: chat
    raw: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Add {{number}} + 10."}]'
providers:
  - id: openai:chat:gpt-4o-mini
    label: large
    config: {apiBaseUrl: "http://127.0.0.1:38471/v1", apiKey: made-up-key}
tests:
  - {vars: {number: ["2", "3"]}, assert: [{type: contains, value: "1{{number}}"}]}
  - {vars: {number: "2"}, assert: [{type: contains, value: "12"}]}
  - {vars: {number: "2"}, assert: [{type: contains, value: "12"}]}
  - {vars: {number: "4"}}

description: sums
prompts:
  - "What is {{number}} + 10?"
providers:
  - id: openai:chat:large
    label: large
    config: {apiBaseUrl: "http://127.0.0.1:38471/v1", apiKey: made-up-key}
  - id: openai:chat:small
    config: {apiBaseUrl: "http://127.0.0.1:38471/v1", apiKey: made-up-key}
defaultTest:
  assert:
    - {type: not-contains, value: "not", metric: brief}
tests:
  - {vars: {number: 1}, assert: [{type: contains, value: "11", metric: sum}]}
  - {vars: {number: 2}, assert: [{type: equals, value: "It is 12", metric: sum}]}
  - {vars: {number: 3}, assert: [{type: contains-any, value: ["13", "thirteen"], metric: sum}]}
  - {vars: {number: 4}, assert: [{type: contains, value: "14", metric: sum}], description: The last sum}

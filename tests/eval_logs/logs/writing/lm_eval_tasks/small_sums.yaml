task: small_sums
dataset_path: json
dataset_kwargs: {data_files: {test: lm_eval_tasks/sums.jsonl}}
test_split: test
output_type: generate_until
doc_to_text: "{{question}}"
doc_to_target: "{{answer}}"
generation_kwargs: {until: ["\n"]}
metric_list:
  - {metric: exact_match, aggregation: mean, higher_is_better: true}
filter_list:
  - name: first-number
    filter: [{function: regex, regex_pattern: "([0-9]+)"}, {function: take_first}]
  - name: last-number
    filter: [{function: regex, regex_pattern: "([0-9]+)", group_select: -1}, {function: take_first}]

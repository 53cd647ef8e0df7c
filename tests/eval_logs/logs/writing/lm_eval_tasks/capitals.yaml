task: capitals
dataset_path: json
dataset_kwargs: {data_files: {test: lm_eval_tasks/capitals.jsonl}}
test_split: test
output_type: multiple_choice
doc_to_text: "What is the capital of {{country}}?\nAnswer:"
doc_to_choice: cities
doc_to_target: answer
metric_list:
  - {metric: acc, aggregation: mean, higher_is_better: true}
  - {metric: acc_norm, aggregation: mean, higher_is_better: true}

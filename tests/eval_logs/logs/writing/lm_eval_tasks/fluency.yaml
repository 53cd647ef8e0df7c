task: fluency
dataset_path: json
dataset_kwargs: {data_files: {test: lm_eval_tasks/capitals.jsonl}}
test_split: test
output_type: loglikelihood
doc_to_text: "Name a country.\nAnswer:"
doc_to_target: " {{country}}"
metric_list:
  - {metric: perplexity, aggregation: perplexity, higher_is_better: false}

#!/bin/bash
# Writes one tool's logs again: write_logs.sh inspect|lm-eval|promptfoo. The tool must be on the PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
tool=$1
# The tools record their folder and its Git remote, so they run from a copy.
scratch=$(mktemp -d)
cp -r "$here"/. "$scratch"
cd "$scratch"
mkdir out
url=http://127.0.0.1:38471
python3 server.py 38471 &
trap "kill $!; rm -rf $scratch" EXIT

forget() { curl --silent --fail --retry 5 --retry-connrefused --output /dev/null $url/forget; }

write_inspect() {
    export MOCK_BASE_URL=$url/v1 MOCK_API_KEY=made-up-key XDG_DATA_HOME=$scratch/data
    run() {
        local file=$1 task=$2 model=$3
        shift 3
        forget
        inspect eval "inspect_tasks.py@$task" --model "openai-api/mock/$model" --log-dir "raw/$file" \
            --display plain --max-samples 1 --log-buffer 1 --no-log-realtime "$@" || true
        mv "raw/$file"/*."${file#*.}" "out/$file"
    }
    run large.eval sums large
    run small.eval sums small --no-fail-on-error
    python3 remove_tracebacks.py out/small.eval
    run died.eval sums large -T dies_at=3
    run capitals.json capitals large --log-format json
}

write_lm_eval() {
    export HF_HUB_OFFLINE=1 HF_DATASETS_OFFLINE=1 HF_HUB_DISABLE_TELEMETRY=1 HF_HOME=$scratch/data
    run() {
        forget
        lm_eval --include_path lm_eval_tasks --log_samples --output_path out "$@"
    }
    for model in large small; do
        run --tasks small_sums --model local-chat-completions --apply_chat_template \
            --model_args "model=$model,base_url=$url/v1/chat/completions,api_key=made-up-key"
    done
    run --tasks capitals,fluency --model local-completions \
        --model_args "model=base,base_url=$url/v1/completions,tokenizer_backend=remote"
}

write_promptfoo() {
    export PROMPTFOO_DISABLE_TELEMETRY=1 PROMPTFOO_DISABLE_UPDATE=1 PROMPTFOO_DISABLE_SHARING=1
    export PROMPTFOO_DISABLE_REMOTE_GENERATION=1 PROMPTFOO_CONFIG_DIR=$scratch/data PROMPTFOO_FAILED_TEST_EXIT_CODE=0
    forget
    promptfoo eval --config promptfoo.yaml --max-concurrency 1 --repeat 2 --no-cache --output out/sums.json
    forget
    promptfoo eval --config promptfoo_prompts.yaml --max-concurrency 1 --output out/prompts.json
}

"write_${tool/-/_}"
rm -rf "$here/../$tool"
mv out "$here/../$tool"

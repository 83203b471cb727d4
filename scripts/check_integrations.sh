#!/usr/bin/env bash
# Runs examples/integrations/ against the libraries themselves, in a fresh environment with the
# small install. Their telemetry is off, and no example calls a hosted model.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
examples=$root/examples/integrations
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
python=$work/bin/python

"${PYTHON:-python3}" -m venv "$work"
"$python" -m pip install --quiet uv
"$work/bin/uv" pip install --quiet --python "$python" "$root/slim" \
  pytest langchain-core llama-index-core deepeval
"$work/bin/uv" pip list --python "$python" 2> /dev/null |
  grep -E '^(pytest|langchain-core|llama-index-core|deepeval) '

export DEEPEVAL_TELEMETRY_OPT_OUT=1 LANGSMITH_TRACING=false LANGCHAIN_TRACING_V2=false
unset PYTHONPATH CONFIDENT_API_KEY  # with that key, DeepEval would upload its results
cd "$work"  # DeepEval writes into the current folder

# Runs an example, which must print each of the given lines.
expect() {
  "$python" "$examples/$1" > output.txt
  for line in "${@:2}"; do
    grep -Fx "$line" output.txt || { cat output.txt; echo "$1 did not print: $line" >&2; exit 1; }
  done
}

true_claim="The crossing takes 50 minutes." false_claim="Parking at the pier is free."
"$python" -m pytest --quiet -c /dev/null --rootdir . "$examples/test_answers.py"
expect langchain_chain.py "supported: $true_claim" "contradicted: $false_claim"
expect llama_index_response.py "supported: $true_claim" "contradicted: $false_claim"
expect deepeval_metric.py "passed: $true_claim" "failed: $false_claim"

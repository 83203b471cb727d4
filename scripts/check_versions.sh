#!/usr/bin/env bash
# Installs the dependencies into a fresh environment, and runs quick tests that use each of them.
#   scripts/check_versions.sh lowest                      # exactly the bounds of pyproject.toml
#   PYTHON=python3.14 scripts/check_versions.sh newest
# Further arguments go to pytest. The extras gpu and hub are left out.
set -euo pipefail
[[ ${1-} == lowest || ${1-} == newest ]] || { echo "usage: $0 lowest|newest" >&2; exit 2; }
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
python=$work/bin/python

"${PYTHON:-python3}" -m venv "$work"
"$python" -m pip install --quiet uv
"$python" - "$1" > "$work/requirements.txt" <<'END'
import sys, tomllib

with open("pyproject.toml", "rb") as file:
    settings = tomllib.load(file)
for line in settings["project"]["dependencies"]:
    if ">=" not in line.partition(";")[0]:
        sys.exit(f"{line} has no lower bound")
    print(line.replace(">=", "==", 1) if sys.argv[1] == "lowest" else line)
END
"$work/bin/uv" pip install --quiet --python "$python" --requirements "$work/requirements.txt" \
  pytest pytest-timeout hypothesis datasets playwright

shift
"$python" -m pytest "$@" \
  tests/{diin_data/test_{downloads,progress},diin_data/reading/test_formats,serve/test_serve}.py \
  tests/slow/test_commands.py::test_formats_keep_text_as_text \
  tests/slow/test_ready_checkers.py::test_text_about_something_else_is_neutral \
  tests/slow/test_report.py::test_{one_seed_has_wilsons_interval_and_mcnemars_test,text_stays_text_in_files_and_plots} \
  tests/export/test_text.py::test_the_tags_and_synonyms_are_nltks \
  tests/slow/test_training.py::test_tensorboard_forgets_the_steps_that_a_resumed_run_repeats
# An export compares its graph's answers with the run's.
"$python" -m diin_tf export tests/stored/v2/lstm-snli "$work/export" --format onnx

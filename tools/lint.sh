#!/usr/bin/env bash
# Runs every linter; with --fix, runs the formatters instead. Start it through ./run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

files() { git ls-files --cached --others --exclude-standard "$@"; }

if [[ ${1:-} == --fix ]]; then
  files '*.cc' '*.h' | xargs clang-format -i
  ruff check --fix-only --quiet
  ruff format --quiet
  buf format --write proto
  exit
fi

files '*.cc' '*.h' | xargs clang-format --dry-run --Werror
files '*.cc' '*.h' | xargs python tools/check_includes.py
files run .ci/run '*.sh' | xargs shellcheck --external-sources
ruff check --quiet
ruff format --check --quiet
files '*.py' ':!tests' | xargs mypy --no-error-summary
buf lint proto
buf format --diff --exit-code proto
actionlint
# The environment's g++ searches its include folder unasked, so the compile commands leave it out.
python tools/precompile_for_clang.py build -isystem"$SPARE_ENV/include"
files '*.cc' | xargs -n 1 -P "$(nproc)" \
  clang-tidy -p build --quiet --extra-arg=-isystem"$SPARE_ENV/include"
echo "The linters found nothing."

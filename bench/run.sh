#!/usr/bin/env bash
# Runs one benchmark. Start it through ./run bench NAME.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

name=${1:-}
if [[ ! $name =~ ^(accuracy|scoring|cost)$ ]]; then
  echo "Usage: ./run bench accuracy|scoring|cost" >&2
  exit 2
fi
if [[ ! -d ${SPARE_DATA_DIR:-}/splits ]]; then
  echo "Set SPARE_DATA_DIR to a folder of the data sets; see docs/benchmarks.md." >&2
  exit 2
fi
exec python -B "$root/bench/$name.py" "${@:2}"

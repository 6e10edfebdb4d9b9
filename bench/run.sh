#!/usr/bin/env bash
# Runs one benchmark. Start it through ./run bench NAME.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

names='accuracy|scoring|cost|papers|epoch|scale|rules|new_items|faults'
if [[ ! ${1:-} =~ ^($names)$ ]]; then
  echo "Usage: ./run bench $names" >&2
  exit 2
fi
if [[ ! -d ${SPARE_DATA_DIR:-}/splits ]]; then
  echo "Set SPARE_DATA_DIR to a folder of the data sets; see docs/benchmarks.md." >&2
  exit 2
fi
exec python -B "$root/bench/$1.py" "${@:2}"

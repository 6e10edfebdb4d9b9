#!/usr/bin/env bash
# Runs one benchmark. Start it through ./run bench NAME.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=tools/environment.sh
source "$root/tools/environment.sh"

own='content|cost|placements|cores|interfaces|papers|epoch|scale|rules|new_items|faults|limits|nights|snapshots|strategies|gpu'
with_peers='accuracy|serving|scoring|catalogue|training'
if [[ ! ${1:-} =~ ^($own|$with_peers)$ ]]; then
  echo "Usage: ./run bench $own|$with_peers" >&2
  exit 2
fi
if [[ ! -d ${SPARE_DATA_DIR:-}/splits ]]; then
  echo "Set SPARE_DATA_DIR to a folder of the data sets; see docs/benchmarks.md." >&2
  exit 2
fi
if [[ $1 =~ ^($with_peers)$ ]]; then
  find_environment peers "$(cat "$root/bench/peers/environment.yml")"
  PATH=${peers:?}/bin:$PATH
  # One core each. OpenBLAS does not know the newest processors, and would leave AVX-512 unused.
  export OMP_NUM_THREADS=1
  if grep -q avx512vl /proc/cpuinfo; then export OPENBLAS_CORETYPE=SKYLAKEX; fi
fi
exec python -B "$root/bench/$1.py" "${@:2}"

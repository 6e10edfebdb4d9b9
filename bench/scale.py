"""Training and reading at real size. An argument gives the trainer's threads, by default 2."""

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import pyarrow.csv
from harness import BUILD, PROGRAM, WORK, print_table, run_once
from shop import write_log

SHOPS = [(30_000, 2_000_000), (300_000, 20_000_000)]
ROUNDS = 3


def log_of(items: int, events: int) -> Path:
    log = BUILD / "bench-results" / f"shop-{items}-{events}.csv"
    if not log.exists():
        log.parent.mkdir(exist_ok=True)
        write_log(log.with_suffix(".part"), items, events)
        log.with_suffix(".part").rename(log)
    return log


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def reading(log: Path) -> None:
    inspect = partial(subprocess.run, [PROGRAM, "inspect", log], check=True, capture_output=True)
    peers = [
        partial(pyarrow.csv.read_csv, log, pyarrow.csv.ReadOptions(use_threads=threads))
        for threads in [False, True]
    ]
    rounds = [[seconds(work) for work in [inspect, *peers]] for _ in range(ROUNDS)]
    own, *others = map(median, zip(*rounds, strict=True))
    cells = [f"{own:.1f}", *(f"{other:.1f} ({own / other:.1f}×)" for other in others)]
    print_table(["`inspect`, s", "Arrow on one core, s", "Arrow on all cores, s"], [cells])


def training(threads: str) -> None:
    rows = []
    times = []
    for items, events in SHOPS:
        store = WORK / f"scale-{items}-{threads}"
        flags = ["--store", store, "--threads", threads, "--device=cpu"]
        result = run_once(store / "train.json", "train", log_of(items, events), *flags)
        times.append((result["wall_seconds"], result["cpu_seconds"]))
        figures = [
            f"{own:.0f} ({own / first:.1f}×)"
            for own, first in zip(times[-1], times[0], strict=True)
        ]
        figures.append(f"{result['peak_mb']:.0f}")
        rows.append([f"{result['items']:,}", f"{result['events']:,}", *figures])
    print_table(["items", "events", "training, s", "CPU, s", "peak memory, MB"], rows)


if __name__ == "__main__":
    reading(log_of(*SHOPS[-1]))
    training(sys.argv[1] if sys.argv[1:] else "2")

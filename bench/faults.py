"""Latency across swaps and goodput under overload, and then the fault tests at full size.

An argument names one of `swaps`, `overload` and `tests`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import BUILD, PROGRAM, Split, load, print_table, serving, spread, standard_split, train
from scale import log_of
from traffic import memory_mb

SPLIT = standard_split("retailrocket")
RATE = 500
SWAPS = 50
ROUNDS = 5
DEADLINE = "--deadline-ms=100"


def swaps() -> None:
    """The version is swapped with a copy of itself, once a second."""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(shutil.copytree(train(SPLIT)[0], folder, dirs_exist_ok=True))
        (first,) = os.listdir(store / "versions")
        copy = Path(shutil.copytree(store / "versions" / first, store / "versions/20000101-000000"))
        (copy / "manifest.json").write_text(
            (copy / "manifest.json").read_text().replace(first, copy.name)
        )
        (copy / "manifest.sha256").write_bytes(
            subprocess.check_output(["sha256sum", "manifest.json"], cwd=copy)
        )

        with serving(store, "--poll-seconds=0.1") as (address, pid), ThreadPoolExecutor() as pool:
            steady, swapping, errors, memory = [], [], 0, []
            for _ in range(ROUNDS):
                steady.append(load(address, SPLIT.test, RATE)["latency_ms"]["p99"])
                memory.append(memory_mb(pid))
                running = pool.submit(load, address, SPLIT.test, RATE, seconds=SWAPS // ROUNDS)
                for version in [copy.name, first] * (SWAPS // ROUNDS // 2):
                    time.sleep(1)
                    (store / "next").write_text(json.dumps({"format": 1, "current": version}))
                    (store / "next").rename(store / "pointers.json")
                swapping.append(running.result()["latency_ms"]["p99"])
                errors += sum(running.result()["errors"].values())
                time.sleep(2)
            load(address, SPLIT.test, RATE, seconds=1)
            ratios = [during / before for during, before in zip(swapping, steady, strict=True)]
            row = [
                str(errors),
                spread(steady),
                spread(swapping),
                spread(ratios),
                f"{memory[0]:.0f} to {memory_mb(pid):.0f}",
            ]
    print_table(
        ["failed requests", "steady p99, ms", "p99 during swaps", "ratio", "resident MB"], [row]
    )


def large_shop() -> tuple[Path, Path]:
    """A store and its log. It is barely trained, since only the cost of a request matters, and
    has no neighbour lists, so that the cost is high."""
    log = log_of(300_000, 2_000_000)
    choices = "--check-sessions=0 epochs=0.05 catch_up=0 ranker_examples=1000 --index-from=1000000"
    return train(Split("large-shop", log, log, "all"), choices)[0], log


def timely(address: str, log: Path, rate: float, seconds: int) -> float:
    return float(load(address, log, rate, DEADLINE, seconds=seconds)["throughput"])


def overload() -> None:
    """The server has one core, and the sender the others."""
    rows = []
    cores = sorted(os.sched_getaffinity(0))
    cases = {
        "300,000 items": (*large_shop(), 800.0),
        "RetailRocket": (train(SPLIT)[0], SPLIT.test, 3200.0),
    }
    for name, (store, log, rate) in cases.items():
        os.sched_setaffinity(0, cores[:1])
        with serving(store) as (address, pid):
            os.sched_setaffinity(0, cores[1:])
            peaks, kept, errors = [], [], 0
            for _ in range(3):
                rates = [rate * 1.15**step for step in range(9)]
                peaks.append(max(timely(address, log, each, 1) for each in rates))
                kept.append(100 * timely(address, log, 3 * peaks[-1], 3) / peaks[-1])
                errors += sum(load(address, log, rate / 2, DEADLINE, seconds=1)["errors"].values())
            rows.append(
                [
                    name,
                    spread(peaks, 0),
                    spread(kept, 0),
                    f"{memory_mb(pid, 'VmHWM'):.0f}",
                    str(errors),
                ]
            )
    os.sched_setaffinity(0, cores)
    print_table(["", "peak", "kept at three times that, %", "peak MB", "errors just after"], rows)


def tests() -> None:
    environment = os.environ | {"FULL_SIZE": "1", "PROGRAM_UNDER_TEST": str(PROGRAM)}
    scripts = BUILD.parent / "tests/e2e/test_faults.py"
    subprocess.run(
        [sys.executable, "-B", "-m", "pytest", "-qs", "-p", "no:cacheprovider", scripts],
        env=environment,
        check=True,
    )
    subprocess.run(
        [BUILD / "tests/trainer_test", "--gtest_filter=Nights.*"], env=environment, check=True
    )


if __name__ == "__main__":
    parts = {"swaps": swaps, "overload": overload, "tests": tests}
    for name in sys.argv[1:] or parts:
        parts[name]()

"""Checks that the GPU agrees with the CPU, and measures both on a million items, exactly.

Without a GPU, its code runs on the CPU, and only the agreement is checked.
"""

import subprocess
import sys

from harness import (
    CORES,
    PROGRAM,
    grown,
    in_copies,
    print_table,
    serving,
    spread,
    standard_split,
    train,
)
from traffic import Target, agreement, prefixes, replies, request, write_requests

SPLIT = standard_split("retailrocket")
LEAST_AGREEMENT = 99.9  # Near-ties may fall either way.


def main() -> None:
    has_gpu = "CUDA: yes" in subprocess.check_output([PROGRAM, "--version"], text=True)
    device = "cuda" if has_gpu else "cuda-on-cpu"
    store, sessions = train(SPLIT)[0], prefixes(SPLIT.test, 2000)
    with serving(store, device=device) as (gpu, _), serving(store, "--exact") as (cpu, _):
        same = agreement(replies(gpu, sessions), replies(cpu, sessions))
    print(
        f"--device {device} gives {same:.3f}% of the CPU's top 20, over {len(sessions)} sessions.\n"
    )
    if same < LEAST_AGREEMENT:
        sys.exit("That is too few.")
    if not has_gpu:
        print("There is no GPU, so nothing was timed.")
        return

    store, copies = grown(1_000_000)
    requests = write_requests(
        store / "requests", map(request, in_copies(prefixes(SPLIT.test), copies))
    )
    rows = []
    for name, start in [("cuda", 2000), ("cpu", 50)]:
        with serving(store, "--exact", threads=max(len(CORES) // 2, 1), device=name) as server:
            target = Target(*server, requests)
            rates = [
                max((each["rate"] for each in target.climb(start)), default=0) for _ in range(3)
            ]
            rows.append([name, spread(rates, 0), f"{target.replay('callers', 1)['p50']:.2f}"])
    print_table(["device", "highest rate at p99 ≤ 10 ms", "p50 for one caller, ms"], rows)


if __name__ == "__main__":
    main()

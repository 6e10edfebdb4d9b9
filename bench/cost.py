"""What the second stage costs: training time and memory, and a server's CPU time a request."""

import os
import subprocess
from pathlib import Path
from statistics import median

from harness import BUILD, print_table, serving, standard_split, train

SETTINGS = ["second_stage=0", ""]
REQUESTS = 10_000
ROUNDS = 5


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def request_microseconds(store: Path, log: Path, clients: int) -> float:
    with serving(store) as (address, pid):
        before = cpu_seconds(pid)
        replay = [BUILD / "bench/replay", address, log, clients, REQUESTS]
        subprocess.run([str(part) for part in replay], check=True)
        return 1e6 * (cpu_seconds(pid) - before) / REQUESTS


def row(label: str, first_stage: float, both: float) -> list[str]:
    return [label, f"{first_stage:.0f}", f"{both:.0f}", f"{both / first_stage:.2f}×"]


def main() -> None:
    rows = []
    for name in ["retailrocket", "tmall"]:
        split = standard_split(name)
        stores, trained = zip(*(train(split, setting) for setting in SETTINGS), strict=True)
        rows.append(row(f"{name}: training, s", *(result["seconds"] for result in trained)))
        rows.append(
            row(f"{name}: trainer's memory, MB", *(result["peak_mb"] for result in trained))
        )
        for clients in [1, 32]:
            rounds = [
                [request_microseconds(store, split.test, clients) for store in stores]
                for _ in range(ROUNDS)
            ]
            label = f"{name}: CPU µs a request, {clients} at a time"
            rows.append(row(label, *map(median, zip(*rounds, strict=True))))
    print_table(["", "first stage alone", "both stages", "ratio"], rows)


if __name__ == "__main__":
    main()

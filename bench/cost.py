"""What the second stage costs: training time and memory, and a server's CPU time a request."""

from pathlib import Path
from statistics import median

from harness import print_table, serving, standard_split, train
from traffic import Target, prefixes, request, write_requests

SETTINGS = ["second_stage=0", ""]
ROUNDS = 5


def request_microseconds(store: Path, log: Path, clients: int) -> float:
    requests = write_requests(store / "requests", map(request, prefixes(log)))
    with serving(store) as (address, pid):
        return float(Target(address, pid, requests).replay("callers", clients, 2)["cpu_us"])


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

"""Spoiled and clean exports, put to the trainer night after night.

An argument names one of `spoiled` and `clean`.
"""

import csv
import gzip
import json
import random
import shutil
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from harness import DATA, PROGRAM, Json, print_table, standard_split, workers

DAY = 86400
START = 1_700_000_000
WINDOW = 14  # Days in an export.
SESSIONS_A_DAY = 571
SPLIT = standard_split("diginetica")
SESSIONS = [line.split() for line in SPLIT.train.read_text().splitlines()]
FIRST_SESSION = 100_000

Row = tuple[str, str, int]


def export(night: int, days: int = WINDOW) -> list[Row]:
    """Diginetica's sessions in their own order, given times."""
    return [
        (f"s{s}", item, START + s * DAY // SESSIONS_A_DAY + 20 * step)
        for s in range((night - days) * SESSIONS_A_DAY, night * SESSIONS_A_DAY)
        for step, item in enumerate(SESSIONS[FIRST_SESSION + s])
    ]


def spoiled_exports(night: int) -> dict[str, list[Row]]:
    rng = random.Random(1)
    rows = export(night)
    items = sorted({item for _, item, _ in rows})
    everything = sorted({item for session in SESSIONS for item in session})
    end = rows[-1][2]
    cut = len(rows) * 6 // 10

    def walks(count: int, length: int, among: list[str]) -> list[Row]:
        return [
            (f"bot{walk}", rng.choice(among), end - (walk + 1) * DAY // count + step // 2)
            for walk in range(count)
            for step in range(length)
        ]

    return {
        "clean": rows,
        "cut off at 60%": rows[:cut],
        "cut off at 60%, newest first": rows[-cut:],
        "cut off at 60%, in the order of hashed ids": sorted(
            rows, key=lambda row: random.Random(row[0]).random()
        )[:cut],
        "15 days old": export(night - 15),
        "one row in 2099": [*rows, (*rows[-1][:2], 4_070_908_800)],
        "61 events a year ahead": rows[:-61] + [(s, i, t + 365 * DAY) for s, i, t in rows[-61:]],
        "every row twice": rows * 2,
        "a bot's 100,000 events": rows + walks(1, 100_000, items),
        "a crawler's 100 walks of 500": rows + walks(100, 500, everything),
        "a crawler's 1,000 walks of 50": rows + walks(1000, 50, items),
        "scrambled": [(s, rng.choice(rows)[1], t) for s, _, t in rows],
    }


def write(path: Path, rows: list[Row]) -> Path:
    with open(path, "w") as file:
        csv.writer(file).writerows([("session_id", "item_id", "timestamp"), *rows])
    return path


def spare(*arguments: object) -> Json:
    command = [str(PROGRAM), *map(str, arguments), "--threads=1", "--device=cpu", "--json"]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr.decode())
    result: Json = json.loads(done.stdout)
    return result


def spoiled() -> None:
    """Three clean nights, a spoiled one and a clean one. Accuracy is on the days after those."""
    with tempfile.TemporaryDirectory() as name, workers() as pool:
        folder = Path(name)
        for night in range(3):
            spare("train", write(folder / "log.csv", export(night)), "--store", folder / "before")
        later = write(folder / "later.csv", export(9, days=5))
        after = write(folder / "after.csv", export(4))

        def accuracy(store: Path) -> float:
            return 100 * float(
                spare("eval", later, "--store", store)["discovery"]["hit_rate"]["20"]
            )

        def run(case: tuple[str, list[Row]]) -> list[str]:
            store = Path(shutil.copytree(folder / "before", folder / case[0]))
            trained = spare("train", write(store / "log.csv", case[1]), "--store", store)
            row = [case[0], trained["result"], str(trained["events"]), f"{accuracy(store):.1f}"]
            return [*row, spare("train", after, "--store", store)["result"]]

        rows = [["the night before", "", "", f"{accuracy(folder / 'before'):.1f}", ""]]
        rows += pool.map(run, spoiled_exports(3).items())
    print_table(["export", "result", "events kept", "discovery hit rate", "next night"], rows)


def clean() -> None:
    """Thirty nights of Online Retail, with exports of several lengths, over its holidays too."""
    with gzip.open(DATA / "logs/online-retail/orders.csv.gz", "rt") as file:
        header, *orders = csv.reader(file)
    time = header.index("InvoiceDate")

    def run(case: tuple[int, date]) -> list[str]:
        days, first = case
        refused = 0
        with tempfile.TemporaryDirectory() as folder:
            for night in (first + timedelta(n) for n in range(30)):
                start, end = str(night - timedelta(days)), str(night)
                with open(f"{folder}/log.csv", "w") as log:
                    csv.writer(log).writerows(
                        [header, *(r for r in orders if start <= r[time] < end)]
                    )
                trained = spare("train", f"{folder}/log.csv", "--store", folder)
                if trained["result"] != "current":
                    refused += 1
                    print(case, night, *trained["gate"]["refusals"], file=sys.stderr)
        return [str(days), str(first), str(30 - refused)]

    with workers() as pool:
        rows = list(pool.map(run, [(30, date(2010, 12, 20)), (30, date(2011, 4, 10))]))
    print_table(["days in an export", "first night", "nights accepted, of 30"], rows)


if __name__ == "__main__":
    parts = {"spoiled": spoiled, "clean": clean}
    for part in sys.argv[1:] or parts:
        parts[part]()

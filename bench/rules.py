"""What rules and live updates cost a server, on Diginetica with its categories."""

import csv
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from harness import BUILD, Json, load, print_table, serving, spread, standard_split, train

RATE = 500
ROUNDS = 5
SECONDS = 4
SPLIT = standard_split("diginetica")


def rules() -> dict[str, list[str]]:
    with open(SPLIT.train.parent / "items.csv") as file:
        (_, name), *rows = csv.reader(file)
    by_size = [category for category, _ in Counter(row[1] for row in rows).most_common()]

    def within(categories: list[str]) -> list[str]:
        excluded = [item for item, category in rows if category in categories][:100]
        return [f"--where={name}={'|'.join(categories)}", *(f"--exclude={i}" for i in excluded)]

    return {
        "the largest category, and 100 exclusions": within(by_size[:1]),
        "the 20 largest, and 100 exclusions": within(by_size[:20]),
        "a category of 0.1% of the items": [f"--where={name}={by_size[len(by_size) // 4]}"],
        "a boost for the largest category": [f"--boost={name}={by_size[0]}:2"],
        "at most 5 of a category": [f"--cap={name}=5"],
    }


def while_updating(address: str, in_call: int) -> Json:
    # The feed yields the cores, since it would run on another machine.
    command = [
        "nice",
        "-19",
        str(BUILD / "bench/stock_feed"),
        address,
        "token",
        str(SECONDS + 2),
        str(in_call),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as feed:
        result = load(address, SPLIT.test, RATE, seconds=SECONDS)
        result["updates"] = float(feed.communicate()[0])
    assert feed.returncode == 0
    return result


def cost_of_rules(store: Path) -> None:
    with serving(store) as (address, _):
        cases = {"no rule": [], **rules()}
        rounds = [
            [
                load(address, SPLIT.test, 2 * RATE, *flags, seconds=2)["server_cpu_us"]
                for flags in cases.values()
            ]
            for _ in range(ROUNDS)
        ]
    rows = [
        [label, spread([r[i] for r in rounds], 0), spread([r[i] / r[0] for r in rounds])]
        for i, label in enumerate(cases)
    ]
    print_table(["", "CPU µs a request", "against no rule"], rows)


def cost_of_updates(store: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        token = Path(folder) / "token"
        token.write_text("token")
        with serving(store, "--admin-token-file", token, "--state", token.with_name("state")) as (
            address,
            _,
        ):
            runs = [
                [
                    load(address, SPLIT.test, RATE, seconds=SECONDS),
                    *(while_updating(address, n) for n in [1, 100]),
                ]
                for _ in range(ROUNDS)
            ]
    p99 = [[result["latency_ms"]["p99"] for result in run] for run in runs]
    rows = [
        [
            label,
            spread([run[i].get("updates", 0) for run in runs], 0),
            spread([r[i] for r in p99]),
            spread([r[i] / r[0] for r in p99]),
        ]
        for i, label in enumerate(["no updates", "one item a call", "100 items a call"])
    ]
    print_table(["", "updates a second", "p99, ms", "against none"], rows)


if __name__ == "__main__":
    trained, _ = train(SPLIT, "--items")
    cost_of_rules(trained)
    cost_of_updates(trained)

"""What an item file adds to a request and to training, and how its preparation grows."""

import contextlib
import csv
import random
from concurrent.futures import ThreadPoolExecutor

from harness import (
    WORK,
    Split,
    on_one_core,
    print_table,
    serving,
    spread,
    standard_split,
    train,
    workers,
)
from traffic import Target, prefixes, request, write_requests

SPLITS = ["beauty", "tmall", "diginetica"]
SIZES = [100_000, 1_000_000]
ROUNDS = 5


def cost(split: Split) -> list[str]:
    (plain, without), (described, within) = (train(split, flag) for flag in ["", "--items"])
    requests = write_requests(plain / "requests", map(request, prefixes(split.test)))
    with contextlib.ExitStack() as servers:
        with on_one_core():
            targets = [
                Target(*servers.enter_context(serving(s)), requests) for s in [plain, described]
            ]
        rounds = [[t.replay("rate", 2000, 2)["cpu_us"] for t in targets] for _ in range(ROUNDS)]
    training = within["cpu_seconds"] / without["cpu_seconds"]
    return [split.name, spread([b / a for a, b in rounds]), f"{training:.2f}"]


def grown_shop(items: int) -> Split:
    """Each title is the start of one of Beauty's and the end of another. Each item is seen once."""
    folder = WORK / f"titles-{items}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(standard_split("beauty").train.parent / "items.csv") as file:
        titles = [row["name"].split() for row in csv.DictReader(file)]
    rng = random.Random(1)
    with open(folder / "items.csv", "w") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "title"])
        rows.writerows(
            [n, " ".join(rng.choice(titles)[:4] + rng.choice(titles)[4:])] for n in range(items)
        )
    log = folder / "train.sessions"
    log.write_text("".join(f"{n} {n + 1} {n + 2} {n + 3}\n" for n in range(0, items, 4)))
    return Split(folder.name, log, log, "last")


def preparation(pool: ThreadPoolExecutor, items: int) -> list[str]:
    """The learning is cut to nearly nothing, so the difference is the preparation."""
    brief = "--check-sessions=0 --index-from=100000000 epochs=0.01 catch_up=0 ranker_examples=100"
    runs = pool.map(train, [grown_shop(items)] * 2, [brief, f"{brief} --items"])
    without, within = (result for _, result in runs)
    seconds = within["cpu_seconds"] - without["cpu_seconds"]
    megabytes = within["peak_mb"] - without["peak_mb"]
    return [f"{items:,}", f"{seconds:.1f}", f"{1e6 * seconds / items:.0f}", f"{megabytes:.0f}"]


def main() -> None:
    splits = [standard_split(name) for name in SPLITS]
    with workers() as pool:
        list(pool.map(train, [s for s in splits for _ in range(2)], ["", "--items"] * len(splits)))
        rows = [preparation(pool, items) for items in SIZES]
    print_table(["items", "CPU s", "µs an item", "peak MB"], rows)
    print_table(
        ["with the item file, against none", "a request", "training"], list(map(cost, splits))
    )


if __name__ == "__main__":
    main()

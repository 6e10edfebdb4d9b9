"""A whole request as the catalogue grows, with neighbour lists and without, on one core.

An argument is the path of another build of spare to compare with, such as the last release.
"""

import contextlib
import sys
from pathlib import Path
from statistics import median

from charts import draw
from harness import (
    Json,
    Split,
    grown,
    in_copies,
    on_one_core,
    print_table,
    run_once,
    serving,
    spread,
    standard_split,
    train,
    with_digits,
    workers,
)
from traffic import Target, agreement, memory_mb, prefixes, replies, request, write_requests

REAL = ["retailrocket", "amazon-m2"]
GROWN = "a million, shuffled"
ROUNDS = 3
RATE = 2500
TENTH = {"attribute": "digit", "any_of": ["0"]}
RULES: dict[str, Json] = {
    "no rule": {},
    "a filter that leaves a tenth": {"filter": {"conditions": [TENTH]}},
    "a boost of 2 for a tenth": {"boosts": [{"condition": TENTH, "factor": 2}]},
}


def with_known_items(split: Split) -> list[list[str]]:
    """The other sessions get popular items, which costs no search."""
    known = set(split.train.read_text().split())
    return [each for each in prefixes(split.test) if not known.isdisjoint(each)]


def cpu_us(target: Target) -> float:
    """At RATE, or at what takes half of the server's time if that is less."""
    alone = target.replay("callers", 1, 1)["cpu_us"]
    return float(target.replay("rate", min(RATE, 1e6 / alone / 2), 2)["cpu_us"])


def describe(name: str, store: Path, pid: int) -> list[str]:
    training = run_once(store / "show.json", "models", "show", "--store", store)["training"]
    index = training["index"]
    return [
        name,
        f"{training['items']:,}",
        str(index.get("width", 0)),
        f"{100 * index['recall']:.2f}",
        f"{index['seconds']:.0f} of {training['seconds']:.0f}",
        *(f"{memory_mb(pid, kind):,.0f}" for kind in ["VmRSS", "VmHWM"]),
    ]


def main(others: list[Path]) -> None:
    splits = {name: standard_split(name) for name in REAL}
    with workers() as pool:
        stores = dict(zip(REAL, (own for own, _ in pool.map(train, splits.values())), strict=True))
    sessions = {name: with_known_items(split) for name, split in splits.items()}
    stores[GROWN], copies = grown(1_000_000, "shuffled")
    sessions[GROWN] = in_copies(sessions[REAL[0]], copies)

    targets: dict[tuple[str, str], Target] = {}
    same, sizes = {}, []
    with contextlib.ExitStack() as servers:
        for name, store in stores.items():
            with_digits(store)
            with on_one_core():
                own, exact = (servers.enter_context(serving(store, *f)) for f in [[], ["--exact"]])
            for n, (rule, fields) in enumerate(RULES.items()):
                asked = (request(each, **fields) for each in sessions[name])
                targets[name, rule] = Target(*own, write_requests(store / f"requests-{n}", asked))
                found = (replies(at, sessions[name][:2000], **fields) for at, _ in [own, exact])
                same[name, rule] = f"{agreement(*found):.2f}"
            targets[name, "`--exact`"] = Target(*exact, store / "requests-0")
            sizes.append(describe(name, store, own[1]))
            for other in others if name in REAL else []:
                theirs, _ = train(splits[name], program=other)
                with on_one_core():
                    server = servers.enter_context(serving(theirs, program=other))
                targets[name, "the other build"] = Target(*server, store / "requests-0")
        rounds = [{key: cpu_us(target) for key, target in targets.items()} for _ in range(ROUNDS)]

    times = {key: [each[key] for each in rounds] for key in targets}
    rows = []
    for (name, case), values in times.items():
        reference = (REAL[0] if case == "no rule" else name, "no rule")
        ratio = spread([each[name, case] / each[reference] for each in rounds])
        rows.append([name, case, spread(values, 0), ratio, same.get((name, case), "")])
    print("Plain requests are compared with RetailRocket's, and the others with plain ones.\n")
    print_table(["", "", "CPU µs a request", "ratio", "same top 20, %"], rows)
    print_table(["", "items", "width", "recall, %", "lists, s", "resident MB", "peak MB"], sizes)
    bars = {f"spare, {name}": times[name, "no rule"] for name in stores}
    bars |= {f"--exact, {name}": times[name, "`--exact`"] for name in stores}
    draw("catalogue", {"CPU µs a request": dict(sorted(bars.items(), key=lambda b: median(b[1])))})


if __name__ == "__main__":
    main([Path(path).resolve() for path in sys.argv[1:2]])

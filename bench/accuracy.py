"""The accuracy tables of docs/benchmarks.md, measured through a running server.

With the argument `items`, only the table of item files is made.
"""

import json
import subprocess
import sys
from pathlib import Path
from statistics import mean

from harness import (
    BUILD,
    DATA,
    WORK,
    Json,
    Split,
    print_table,
    run_once,
    serving,
    standard_split,
    train,
    workers,
)

SPLITS = ["tmall", "retailrocket", "diginetica", "gowalla"]
SEEDS = [1, 2]

# Hit rate and MRR at 20, in the order of SPLITS. docs/benchmarks.md gives the sources.
PUBLISHED = {
    "SR-GNN, published": ["27.57 / 13.72", "50.32 / 26.57", "", "50.29 / 24.31"],
    "SPARE, published": ["39.28 / 20.07", "56.91 / 30.22", "", "56.77 / 24.48"],
    "best published": ["48.48 / 21.45", "58.85 / 31.17", "55.93 / 19.65", "56.77 / 26.93"],
}

PARTS = {
    "without the second stage": "second_stage=0",
    "without the second stage's graph": "ranker_graph=0",
    "without the graph in item vectors": "graph=none",
    "without fine-tuning": "catch_up=0",
}


def small_splits() -> list[Split]:
    diginetica = standard_split("diginetica")
    sessions = diginetica.train.read_text().splitlines(keepends=True)
    newest = WORK / "diginetica-64th.sessions"
    WORK.mkdir(parents=True, exist_ok=True)
    newest.write_text("".join(sessions[-(len(sessions) // 64) :]))
    logs = [DATA / "logs" / name for name in ["serenade", "yoochoose-100k"]]
    return [
        *(Split(log.name, log / "train.txt", log / "test.txt", "all") for log in logs),
        Split("diginetica-64th", newest, diginetica.test, "last"),
    ]


def measure(split: Split, setting: str = "", seed: int = 1) -> Json:
    """The first seed of the default also gets the baselines."""
    store, _ = train(split, setting, seed)
    flags = ["--targets", split.targets, "--k=10,20", "--threads", 1]
    if (setting, seed) == ("", SEEDS[0]):
        flags += ["--baselines", "--store", store]
    with serving(store) as (address, _):
        return run_once(store / "eval.json", "eval", split.test, "--server", address, *flags)


def figures(result: Json) -> list[float]:
    parts = [result, result["discovery"]]
    return [100 * part[metric]["20"] for part in parts for metric in ["hit_rate", "mrr"]]


def cell(*results: Json, count: int = 3) -> str:
    means = [mean(values) for values in zip(*map(figures, results), strict=True)]
    return " / ".join(f"{value:.2f}" for value in means[:count])


def difference(result: Json, reference: Json) -> str:
    pairs = zip(figures(result)[:3], figures(reference)[:3], strict=True)
    return " / ".join(f"{value - base:+.2f}" for value, base in pairs)


def baseline_rows(results: list[Json], count: int) -> list[list[str]]:
    return [
        [f"`{name}`", *(cell(result["baselines"][name], count=count) for result in results)]
        for name in results[0]["baselines"]
    ]


def sasrec() -> float:
    result = BUILD / "bench-results/recbole-sasrec.json"
    if not result.exists():
        script = Path(__file__).parent / "peers/recbole_sasrec.py"
        output = subprocess.check_output([sys.executable, "-B", script, DATA / "splits/beauty"])
        result.write_bytes(output)
    return float(json.loads(result.read_text())["hit_rate"])


def with_item_files() -> None:
    """Each split has the cut-off that its papers use."""
    cutoffs = {"beauty": "10", "tmall": "20", "diginetica": "20"}

    def rate(name: str, setting: str) -> str:
        results = pool.map(measure, [standard_split(name)] * 2, [setting] * 2, SEEDS)
        return f"{100 * mean(r['discovery']['hit_rate'][cutoffs[name]] for r in results):.2f}"

    with workers() as pool:
        rows = [
            [f"`spare`, {label}", *(rate(name, setting) for name in cutoffs)]
            for label, setting in [("with the item file", "--items"), ("on ids alone", "")]
        ]
    rows.append(["RecBole's SASRec, trained here", f"{100 * sasrec():.2f}", "", ""])
    rows.append(["BSARec, published", "10.08", "", ""])
    print_table(["", *(f"{name}, at {cutoff}" for name, cutoff in cutoffs.items())], rows)


def main() -> None:
    splits = [standard_split(name) for name in SPLITS]
    small = small_splits()
    with workers() as pool:
        seeds = [pool.map(measure, splits, [""] * 4, [seed] * 4) for seed in SEEDS]
        shops = pool.map(measure, small)
        parts = pool.map(measure, [splits[0]] * len(PARTS), PARTS.values())

        by_seed = [list(results) for results in seeds]
        first = by_seed[0]
        print("Hit rate / MRR / discovery hit rate, at 20, in percent\n")
        rows = [[label, *cells] for label, cells in PUBLISHED.items()] + baseline_rows(first, 3)
        rows.append(["**`spare`**", *(f"**{cell(*runs)}**" for runs in zip(*by_seed, strict=True))])
        rows.append(["second seed less first", *map(difference, by_seed[1], first)])
        print_table(["", *SPLITS], rows)

        print("Small logs: hit rate / MRR / discovery hit rate / discovery MRR\n")
        results = list(shops)
        own = ["**`spare`**", *(f"**{cell(result, count=4)}**" for result in results)]
        print_table(["", *(split.name for split in small)], [*baseline_rows(results, 4), own])

        print("What each part contributes, against the first seed\n")
        changes = [difference(result, first[0]) for result in parts]
        print_table(["", SPLITS[0]], list(zip(PARTS, changes, strict=True)))


if __name__ == "__main__":
    if sys.argv[1:] != ["items"]:
        main()
    with_item_files()

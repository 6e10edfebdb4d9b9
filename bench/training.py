"""CPU time to a hit rate on Diginetica, against RecBole. An argument is a model's seconds."""

import json
import os
import subprocess
import sys

from accuracy import measure
from charts import draw
from harness import BUILD, Json, print_table, spread, standard_split, train
from peers.servers import HERE, MALLOC

SPLIT = standard_split("diginetica")
RUNS = {
    "spare": "",
    "spare, cut short": "--check-sessions=0 epochs=0.5 catch_up=1 ranker_examples=10000",
}
SEEDS = [1, 2]


def recbole(model: str, seconds: str) -> list[Json]:
    result = BUILD / f"bench-results/recbole-{model}-{seconds}.jsonl"
    if not result.exists():
        command = [
            sys.executable,
            "-B",
            HERE / "recbole_training.py",
            model,
            SPLIT.train.parent.resolve(),
            seconds,
        ]
        epochs = subprocess.check_output(list(map(str, command)), env=os.environ | MALLOC)
        result.parent.mkdir(exist_ok=True)
        result.write_bytes(epochs)
    return [json.loads(line) for line in result.read_text().splitlines()]


def main(seconds: str = "3600") -> None:
    times, hits = {}, {}
    for name, choices in RUNS.items():
        times[name] = [train(SPLIT, choices, seed)[1]["cpu_seconds"] for seed in SEEDS]
        hits[name] = [100 * measure(SPLIT, choices, seed)["hit_rate"]["20"] for seed in SEEDS]
    rows = [[name, spread(times[name], 0), spread(hits[name]), ""] for name in RUNS]
    for model in ["GRU4Rec", "SRGNN"]:
        epochs = recbole(model, seconds)
        best, name = max(epochs, key=lambda epoch: epoch["hit_rate"]), f"RecBole {model}"
        times[name], hits[name] = [best["seconds"]], [100 * best["hit_rate"]]
        curve = ", ".join(f"{100 * epoch['hit_rate']:.1f}" for epoch in epochs)
        rows.append([name, f"{best['seconds']:,.0f}", f"{hits[name][0]:.2f}", curve])
    print_table(["", "CPU s", "hit rate at 20", "after each epoch"], rows)
    draw("training", {"CPU seconds": times, "Hit rate at 20, %": hits})


if __name__ == "__main__":
    main(*sys.argv[1:])

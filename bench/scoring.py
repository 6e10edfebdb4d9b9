"""The top 100 on one core, against Faiss and LibTorch. An argument is `exact` or `approximate`."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import faiss
import numpy as np
import torch
from charts import draw
from harness import (
    BUILD,
    Json,
    exported,
    print_table,
    spread,
    standard_split,
    train,
)
from peers.first_stage import FirstStage
from traffic import prefixes

SPLIT = standard_split("retailrocket")
TOP = 100
QUERIES = 512
ROUNDS = 7
RECALL = 0.99


class Contest:
    """Trained vectors, the encoder's queries for real sessions, and our scorer's process."""

    def __init__(self, store: Path, sessions: list[list[str]]) -> None:
        folder = exported(store)
        self.model = FirstStage(folder)
        self.items = self.model.vectors.numpy()
        read = [self.model.read(each) for each in sessions]
        self.queries = self.model.encode(read).numpy()
        newest = [list(dict.fromkeys(reversed(each))) for each in read]
        np.array([(each * 10)[:10] for each in newest], np.int32).tofile(folder / "starts.i32")
        self.queries.tofile(folder / "queries.f32")
        self.found = folder / "found.i32"
        self.flat = faiss.IndexFlatIP(self.items.shape[1])
        self.flat.add(self.items)
        self.cuts = self.flat.search(self.queries, TOP)[0][:, -1:] - 1e-4
        command = [
            BUILD / "bench/scoring_bench",
            folder / "item_vectors.f32",
            folder / "queries.f32",
            folder / "starts.i32",
            str(self.items.shape[1]),
            self.found,
        ]
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def recall(self, found: Any) -> float:
        """A tie at the cut counts."""
        scores = np.einsum("qkd,qd->qk", self.items[found], self.queries)
        return float(((scores >= self.cuts) & (found >= 0)).mean())

    def ours(self, instructions: str, batch: int, width: int) -> Json:
        assert self.process.stdin and self.process.stdout
        print(instructions, batch, width, file=self.process.stdin, flush=True)
        result: Json = json.loads(self.process.stdout.readline())
        return result | {"recall": self.recall(np.fromfile(self.found, np.int32).reshape(-1, TOP))}

    def theirs(self, search: Callable[[Any], Any], batch: int) -> Json:
        start = time.perf_counter()
        found = [
            search(self.queries[first : first + batch])[1] for first in range(0, QUERIES, batch)
        ]
        return {
            "us": 1e6 * (time.perf_counter() - start) / QUERIES,
            "recall": self.recall(np.concatenate(found)),
        }


def exact() -> None:
    contest = Contest(train(SPLIT)[0], prefixes(SPLIT.test, QUERIES))

    def with_torch(items: torch.Tensor, queries: Any) -> Any:
        return torch.mm(
            torch.from_numpy(queries), items, out=contest.model.scores[: len(queries)]
        ).topk(TOP)

    def with_faiss(threshold: int, queries: Any) -> Any:
        faiss.cvar.distance_compute_blas_threshold = threshold
        return contest.flat.search(queries, TOP)

    # Each peer counts with the better of its two ways.
    peers = {
        "Faiss flat": [partial(with_faiss, threshold) for threshold in [1, 10**9]],
        "LibTorch": [
            partial(with_torch, items)
            for items in [contest.model.columns, contest.model.vectors.t()]
        ],
    }
    rows, panels = [], {}
    for batch in [1, 32]:
        times: dict[str, list[float]] = {}
        limits = {}
        for _ in range(ROUNDS):
            for instructions in ["best", "avx2"]:
                result = contest.ours(instructions, batch, -1)
                assert result["recall"] == 1
                name = "spare, " + result["instructions"]
                times.setdefault(name, []).append(result["us"])
                limits[name] = f"{result['multiply_us']:.0f} and {result['read_us'] / batch:.0f}"
            for name, ways in peers.items():
                times.setdefault(name, []).append(
                    min(contest.theirs(way, batch)["us"] for way in ways)
                )
        best = min(median(times[name]) for name in peers)
        rows += [
            [
                str(batch),
                name,
                spread(values, 0),
                f"{best / median(values):.1f}×",
                limits.get(name, ""),
            ]
            for name, values in times.items()
        ]
        panels[f"µs a query, in batches of {batch}"] = times
    print_table(["batch", "", "µs a query", "against the better peer", "limits, µs"], rows)
    draw("scoring", panels)


def approximate() -> None:
    """Each index searches just widely enough for the recall."""
    split = standard_split("amazon-m2")
    store, _ = train(split)
    known = set(split.train.read_text().split())
    sessions = [each for each in prefixes(split.test) if each and known.issuperset(each)]
    contest = Contest(store, sessions[:QUERIES])
    efforts = sorted({round(1.25**step) for step in range(34)})

    def least(trial: Callable[[int], Json]) -> Callable[[], Json]:
        return partial(
            trial, next((n for n in efforts if trial(n)["recall"] >= RECALL), efforts[-1])
        )

    def with_faiss(index: Any, knob: str, effort: int) -> Json:
        faiss.ParameterSpace().set_index_parameters(index, knob % effort)
        return contest.theirs(lambda queries: index.search(queries, TOP), 1)

    trials = {"spare": least(partial(contest.ours, "best", 1))}
    for name, knob in [
        ("IVF2000,SQ8", "nprobe=%d"),
        ("IVF2000,PQ50x4fs,RFlat", "nprobe=%d,k_factor_rf=10"),
        ("IVF1000,PQ100x4fs,RFlat", "nprobe=%d,k_factor_rf=3"),
        ("HNSW32", "efSearch=%d"),
    ]:
        index = faiss.index_factory(contest.items.shape[1], name, faiss.METRIC_INNER_PRODUCT)
        index.train(contest.items[::2].copy())
        index.add(contest.items)
        trials[f"Faiss {name}"] = least(partial(with_faiss, index, knob))
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(ROUNDS)]
    rows = [
        [
            name,
            spread([each[name]["us"] for each in rounds], 0),
            f"{100 * rounds[0][name]['recall']:.2f}",
        ]
        for name in trials
    ]
    print_table([f"{len(contest.items):,} items", "µs a query", "recall, %"], rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["exact", "approximate"]:
        {"exact": exact, "approximate": approximate}[part]()

"""The tables of docs/papers.md. Arguments name some of them; by default it makes all."""

import sys
from collections.abc import Callable, Sequence

from harness import Json, print_table, run_once, standard_split, train, workers

# The authors' settings. For Gowalla they give only mu and beta; held-out sessions chose the rest.
SPARE = {
    "tmall": "--model=spare-paper mu=190 w_z=16 dropout=0.4",
    "retailrocket": "--model=spare-paper mu=300 k=16 min_prefix=2",
    "gowalla": "--model=spare-paper mu=153 beta=0.05 w_z=16 dropout=0.4",
}
SRGNN = {"tmall": "--model=srgnn", "retailrocket": "--model=srgnn min_prefix=2"}

# A fifth of the time or less. Its batches are 5 times as large, so the summed loss gets a fifth of
# the weight.
QUICK = "softmax=sampled optimiser=rowwise schedule=linear batch=512 rate=0.004 epochs=3"
QUICK_TMALL = f"{SPARE['tmall']} {QUICK} beta=0.04"

ABLATIONS = {
    "the whole model": "",
    "no shortest paths": "shortest_paths=0",
    "no contrastive loss": "contrastive=none",
    "neither": "shortest_paths=0 contrastive=none",
    "self-supervised": "contrastive=self",
    "cosine": "similarity=cosine",
    "Jaccard": "similarity=jaccard",
    "Damerau-Levenshtein": "similarity=levenshtein",
    "2 layers, no contrastive loss": "layers=2 contrastive=none",
    "3 layers, no contrastive loss": "layers=3 contrastive=none",
}
LIMITS = [190, 194, 196, 197]

# What could set the authors' run on Gowalla apart from ours.
QUICK_GOWALLA = f"{SPARE['gowalla']} {QUICK} beta=0.01 epochs=1"
SUSPECTS = {
    "as in the first table": "",
    "positions from the first item": "positions=from_first",
    "`w_z` = 20": "w_z=20",
    "no shortest paths": "shortest_paths=0",
    "no graph": "graph=none",
    "the default's graph": "graph=normalised",
    "with the default's second stage": "second_stage=1 newest=0.07",
}

FRACTIONS = ["1/128", "1/64", "1/32", "1/4"]
SEEDS = [1, 2, 3, 4]
VARIANTS = {
    **{f"t = {t}": f"--model=srgnn-aw t={t}" for t in [2, 4, 8]},
    **{f"p = {p}": f"--model=srgnn-aw p={p}" for p in [5, 20]},
    "the last item left out of the sum": "--model=srgnn-aw last_in_sum=0",
    "`srgnn` with the paper's graph": "--model=srgnn graph=paper",
    "`srgnn` with the default's graph": "--model=srgnn graph=normalised",
}


def measure(name: str, choices: str, seed: int = 1) -> Json:
    """Trains on all of the training file, and adds the size of the graph where there is one."""
    split = standard_split(name)
    store, _ = train(split, f"--check-sessions=0 --index-from=1000000 {choices}", seed)
    flags = ["--store", store, "--targets=last", "--k=20", "--threads=1", "--device=cpu"]
    result = run_once(store / "eval.json", "eval", split.test, *flags)
    if "spare-paper" in choices and "graph=none" not in choices:
        result["graph"] = run_once(store / "graph.json", "graph", "--store", store)
    return result


def measure_all(runs: Sequence[tuple[str, str]]) -> list[Json]:
    with workers() as pool:
        return list(pool.map(measure, *zip(*runs, strict=True)))


def cell(result: Json) -> str:
    return f"{100 * result['hit_rate']['20']:.2f} / {100 * result['mrr']['20']:.2f}"


def published() -> None:
    runs = [*SPARE.items(), *SRGNN.items()]
    runs += [("tmall", f"{SRGNN['tmall']} epochs={epochs}") for epochs in [3.25, 6]]
    rows = [[*run, cell(result)] for run, result in zip(runs, measure_all(runs), strict=True)]
    print_table(["split", "choices", "ours"], rows)


def ablations() -> None:
    results = measure_all([("tmall", f"{QUICK_TMALL} {change}") for change in ABLATIONS.values()])
    print_table(["tmall", "ours"], list(zip(ABLATIONS, map(cell, results), strict=True)))

    changes = [*(f"mu={mu}" for mu in LIMITS), "shortest_paths=0"]
    *limited, whole = measure_all(
        [("tmall", f"{QUICK_TMALL} {c} contrastive=none") for c in changes]
    )
    rows = []
    for mu, result in zip(LIMITS, limited, strict=True):
        graph = result["graph"]
        sparsity = 1 - graph["edges"] / whole["graph"]["edges"]  # Eq. 17.
        rows.append(
            [str(mu), str(graph["edges"]), str(graph["shortcuts"]), f"{sparsity:.2%}", cell(result)]
        )
    print_table(["μ", "edges", "shortcuts", "sparsity", "no contrastive loss"], rows)


def gowalla() -> None:
    results = measure_all([("gowalla", f"{QUICK_GOWALLA} {c}") for c in SUSPECTS.values()])
    print_table(["gowalla", "ours"], list(zip(SUSPECTS, map(cell, results), strict=True)))


def on_diginetica(fraction: str, choices: str) -> tuple[str, str]:
    return (
        "diginetica",
        f"--items --recent-fraction={fraction} softmax=sampled negatives=512 {choices}",
    )


def fractions() -> None:
    rows = []
    for model in ["srgnn", "srgnn-si", "srgnn-msi", "srgnn-aw"]:
        results = measure_all([on_diginetica(part, f"--model={model}") for part in FRACTIONS])
        rows.append([f"`{model}`", *map(cell, results)])
    print_table(["diginetica", *FRACTIONS], rows)

    results = measure_all([on_diginetica("1/64", choices) for choices in VARIANTS.values()])
    print_table(["diginetica", "1/64"], list(zip(VARIANTS, map(cell, results), strict=True)))

    rows = []
    for model in ["srgnn", "srgnn-aw"]:
        run = on_diginetica("1/64", f"--model={model}")
        rows.append([f"`{model}`", *(cell(measure(*run, seed)) for seed in SEEDS)])
    print_table(["diginetica, 1/64", *(f"seed {seed}" for seed in SEEDS)], rows)


TABLES: dict[str, Callable[[], None]] = {
    "published": published,
    "gowalla": gowalla,
    "ablations": ablations,
    "fractions": fractions,
}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(TABLES):
        sys.exit(f"The tables are {', '.join(TABLES)}.")
    print("Hit rate / MRR, at 20, in percent\n")
    for table in sys.argv[1:] or TABLES:
        TABLES[table]()

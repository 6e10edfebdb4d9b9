"""The whole default model against peers that serve only its first stage, each on one core."""

import contextlib
import sys
from statistics import median

from charts import draw
from harness import exported, on_one_core, print_table, serving, spread, standard_split, train
from peers.first_stage import FirstStage
from peers.servers import TRITON_METHOD, python_server, triton, triton_request
from traffic import Target, prefixes, request, write_requests

ROUNDS = 3
STARTS = {"spare": 2000, "Triton": 800, "Python gRPC": 400}  # Requests a second.

# The microseconds for which it waits to fill a batch, and its scheduling policy. spare's is batch.
TRITONS = {
    "Triton": (0, "other"),
    "Triton, SCHED_BATCH": (0, "batch"),
    "Triton, waiting 3 ms": (3000, "other"),
}


def main() -> None:
    split = standard_split("retailrocket")
    store, _ = train(split)
    folder = exported(store)
    sessions = prefixes(split.test)
    model = FirstStage(folder)
    ours = write_requests(store / "requests", map(request, sessions))
    theirs = write_requests(
        store / "triton", (triton_request(model.read(each)) for each in sessions)
    )

    with contextlib.ExitStack() as servers:
        with on_one_core():
            targets = {"spare": Target(*servers.enter_context(serving(store)), ours)}
            targets["Python gRPC"] = Target(*servers.enter_context(python_server(folder)), ours)
            for name, (delay, policy) in TRITONS.items():
                server = servers.enter_context(triton(folder, delay, policy))
                targets[name] = Target(*server, theirs, TRITON_METHOD)
        efficiency: dict[str, list[float]] = {name: [] for name in targets}
        rates: dict[str, list[float]] = {name: [] for name in targets}
        alone: dict[str, list[float]] = {name: [] for name in targets}
        for _ in range(ROUNDS):
            for name, target in targets.items():
                target.replay("callers", 32, 1)
                alone[name].append(target.replay("callers", 1)["p50"])
                met = target.climb(STARTS[name.split(",")[0]])
                efficiency[name].append(max((1e6 / each["cpu_us"] for each in met), default=0))
                rates[name].append(max((each["rate"] for each in met), default=0))

    rows = [
        [name, spread(efficiency[name], 0), spread(rates[name], 0), spread(alone[name])]
        for name in targets
    ]
    best = [
        pick(median(figures[name]) for name in list(targets)[1:])
        for pick, figures in [(max, efficiency), (max, rates), (min, alone)]
    ]
    if 0 in best:
        sys.exit("No peer kept its p99 within 10 ms, so this machine is too slow or too noisy.")
    ratios = [
        median(figures["spare"]) / peer
        for figures, peer in zip([efficiency, rates, alone], best, strict=True)
    ]
    rows.append(["spare against the best peer", *(f"{ratio:.2f}×" for ratio in ratios)])
    print_table(["", "requests a CPU-second", "highest rate", "p50 for one caller, ms"], rows)
    draw(
        "serving",
        {"Requests a CPU-second, at p99 ≤ 10 ms": efficiency, "p50 for one caller, ms": alone},
    )


if __name__ == "__main__":
    main()

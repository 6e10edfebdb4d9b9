"""A whole request as the catalogue grows, with the index and without, on one core."""

import contextlib
import math
import os
from statistics import median

from charts import draw
from harness import (
    CORES,
    Json,
    grown,
    in_copies,
    on_one_core,
    print_table,
    run_once,
    serving,
    spread,
    standard_split,
)
from traffic import Target, agreement, memory_mb, prefixes, replies, request, write_requests

SHOPS = [(500_000, "noisy"), (1_000_000, "noisy"), (5_000_000, "noisy"), (1_000_000, "shuffled")]
ROUNDS = 3
CALLERS = [1, 32]


def tensor_bytes(tensor: Json) -> int:
    """For numbers, and for records of them."""
    bits = sum(int(field[-2:]) for field in tensor["type"].split())
    return bits // 8 * math.prod(map(int, tensor["shape"]))


def main() -> None:
    stores = [grown(*shop) for shop in SHOPS]
    costs, sizes = [], []
    panels: dict[int, dict[str, list[float]]] = {callers: {} for callers in CALLERS}
    for (store, copies), (_, kind) in zip(stores, SHOPS, strict=True):
        shown = run_once(store / "show.json", "models", "show", "--store", store)
        items, index = (
            f"{shown['training']['items'] / 1e6:.1f} million, {kind}",
            shown["training"]["index"],
        )
        sessions = in_copies(prefixes(standard_split("retailrocket").test), copies)
        requests = write_requests(store / "requests", map(request, sessions))
        with contextlib.ExitStack() as servers:
            with on_one_core():
                both = [
                    Target(*servers.enter_context(serving(store, *flags)), requests)
                    for flags in [[], ["--exact"]]
                ]
            same = agreement(*(replies(target.address, sessions[:2000]) for target in both))
            for callers in CALLERS:
                rounds = [
                    [target.replay("callers", callers, 2)["cpu_us"] for target in both]
                    for _ in range(ROUNDS)
                ]
                indexed, exact = zip(*rounds, strict=True)
                panels[callers] |= {
                    f"spare, {items}": list(indexed),
                    f"--exact, {items}": list(exact),
                }
                costs.append(
                    [
                        items,
                        str(callers),
                        spread(indexed, 0),
                        spread(exact, 0),
                        f"{median(exact) / median(indexed):.1f}×",
                    ]
                )
            tensors = [
                shown["components"]["retriever"]["tensors"]["item_vectors"],
                *shown["components"]["graph"]["tensors"].values(),
            ]
            base = sum(tensor_bytes(tensor) for tensor in tensors) / 1e6
            resident, peak = (memory_mb(both[0].pid, kind) for kind in ["VmRSS", "VmHWM"])
        searched = f"{index['probes']} of {index['clusters']:,}"
        sizes.append(
            [
                items,
                searched,
                f"{100 * index['recall']:.2f}",
                f"{same:.2f}",
                f"{base:,.0f}",
                f"{resident:,.0f} ({resident / base:.2f}×)",
                f"{peak:,.0f}",
            ]
        )
        os.sched_setaffinity(0, CORES)
    print_table(["items", "callers", "CPU µs a request", "with `--exact`", "ratio"], costs)
    header = [
        "items",
        "clusters searched",
        "recorded recall, %",
        "same top 20, %",
        "vectors and graph, MB",
        "resident, MB",
        "peak, MB",
    ]
    print_table(header, sizes)
    draw(
        "catalogue",
        {f"CPU µs a request, {callers} at a time": bars for callers, bars in panels.items()},
    )


if __name__ == "__main__":
    main()

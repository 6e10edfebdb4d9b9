"""What a placement adds to a request, how fast events are recorded, and how fast `report` joins."""

import contextlib
import json
import random
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import grpc
from harness import (
    PROGRAM,
    Json,
    on_one_core,
    print_table,
    run_once,
    serving,
    spread,
    standard_split,
    train,
)
from peers.wire import message
from traffic import Target, cpu_seconds, prefixes, request, write_requests

SPLIT = standard_split("diginetica")
ROUNDS = 5
IMPRESSIONS = 10_000_000
RULES: Json = {"filter": {"conditions": [{"attribute": "category", "none_of": ["43098"]}]}}


def cost_of_a_placement(store: Path, folder: Path) -> None:
    """The placement has the same filter as the plain request, two pins and an experiment."""
    arms = [{"name": name, "share": 50} for name in ["old", "new"]]
    pins = [{"item_id": "7", "position": 2}, {"item_id": "8", "position": 5}]
    placement = {"name": "p", "pins": pins, "experiment": {"name": "e", "arms": arms}, **RULES}
    file = {"blocked_item_ids": list(map(str, range(100, 1100))), "placements": [placement]}
    (folder / "file.json").write_text(json.dumps(file))
    subprocess.run(
        [PROGRAM, "placements", "set", folder / "file.json", "--store", store],
        check=True,
        capture_output=True,
    )
    sessions = prefixes(SPLIT.test)
    plain = write_requests(folder / "plain", (request(each, **RULES) for each in sessions))
    named = write_requests(
        folder / "named",
        (request(each, placement="p", routing_key=str(n)) for n, each in enumerate(sessions)),
    )
    rows = []
    for label, flags in [("no logs", []), ("--shown-log", [f"--shown-log={folder}/shown/"])]:
        with contextlib.ExitStack() as stack:
            with on_one_core():
                server = stack.enter_context(serving(store, *flags))
            rounds = [
                [Target(*server, each).replay("rate", 2000, 2)["cpu_us"] for each in [plain, named]]
                for _ in range(ROUNDS)
            ]
        rows.append([label, spread([a for a, _ in rounds], 0), spread([b / a for a, b in rounds])])
    print_table(["", "CPU µs a plain request", "with a placement, against that"], rows)


def recording(store: Path, folder: Path) -> None:
    """Four calls of 100 events are in flight at a time."""
    (folder / "token").write_text("token")
    items = SPLIT.train.read_text().split()
    bodies = [
        message("RecordRequest")(
            session_id=str(n), events=[{"item_id": item} for item in items[n : n + 100]]
        ).SerializeToString()
        for n in range(0, 600_000, 100)
    ]
    with contextlib.ExitStack() as stack:
        with on_one_core():
            flags = [f"--event-log={folder}/events", f"--events-token-file={folder}/token"]
            address, pid = stack.enter_context(serving(store, *flags))
        call = stack.enter_context(grpc.insecure_channel(address)).unary_unary(
            "/spare.v1.Events/Record"
        )
        pool = stack.enter_context(ThreadPoolExecutor(4))
        rates, costs = [], []
        for first in range(0, len(bodies), 2000):
            start, used = time.monotonic(), cpu_seconds(pid)
            list(
                pool.map(
                    lambda body: call(body, metadata=[("authorization", "Bearer token")]),
                    bodies[first : first + 2000],
                )
            )
            rates.append(200_000 / (time.monotonic() - start))
            costs.append(200_000 / (cpu_seconds(pid) - used))
    print_table(["events a second", "events a CPU-second"], [[spread(rates, 0), spread(costs, 0)]])


def joining(folder: Path, each_visitor: int) -> list[str]:
    """A page view follows each impression, and one in a hundred is a purchase."""
    rng = random.Random(1)
    lists = [
        json.dumps([str(item) for item in rng.sample(range(40000), 20)], separators=(",", ":"))
        for _ in range(1000)
    ]
    with open(folder / "shown.jsonl", "w") as shown, open(folder / "events.csv", "w") as events:
        events.write("session_id,item_id,event,timestamp,price\n")
        for second in range(1_700_000_000, 1_700_000_000 + IMPRESSIONS // 10):
            stamp = datetime.fromtimestamp(second, UTC).strftime("%Y-%m-%dT%H:%M:%S.000000Z")
            for n in range(10 * second, 10 * second + 10):
                visitor = n // each_visitor
                shown.write(
                    f'{{"time":"{stamp}","format":1,"request_id":"{n:032x}",'
                    f'"model_version":"20260101-030000","items":{lists[n % 1000]},'
                    f'"placement":"home","routing_key":"{visitor:032x}","experiment":"home-1",'
                    f'"arm":"{"ab"[visitor % 2]}","shares":{{"a":50.0,"b":50.0}}}}\n'
                )
                kind = "view" if n % 101 else "purchase"
                events.write(f"{visitor:032x},{n * 7919 % 40000},{kind},{second + 1},19.99\n")
    arguments = [
        "report",
        folder / "events.csv",
        "--shown-log",
        folder / "shown.jsonl",
        "--threads=1",
    ]
    result = run_once(folder / f"report-{each_visitor}.json", *arguments)
    visitors = sum(arm["visitors"] for arm in result["experiments"][0]["arms"])
    return [f"{visitors:,}", f"{result['wall_seconds']:.0f}", f"{result['peak_mb']:.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = Path(shutil.copytree(train(SPLIT, "--items")[0], folder / "store"))
        cost_of_a_placement(store, folder)
        recording(store, folder)
        print_table(
            ["visitors of 10 million impressions", "seconds", "peak MB"],
            [joining(folder, n) for n in [5, 1]],
        )


if __name__ == "__main__":
    main()

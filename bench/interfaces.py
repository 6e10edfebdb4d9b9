"""What each feature costs through each interface, on a small real catalogue and a large one."""

import contextlib
import http.client
import json
import random
import subprocess
import time
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import grpc
from google.protobuf.json_format import ParseDict
from harness import (
    PROGRAM,
    Json,
    Split,
    on_one_core,
    print_table,
    run_once,
    spread,
    standard_split,
    train,
    with_digits,
    workers,
)
from peers.wire import message
from strategies import RETAIL, STRATEGIES

SHOPS = [Split("online-retail", RETAIL, RETAIL, "all"), standard_split("amazon-m2")]
PATHS = {"Recommend": "recommend", "Rank": "rank", "BatchRecommend": "batch-recommend"}
TENTH = {"attribute": "digit", "any_of": ["0"]}
ROUNDS = 3
SECONDS = 0.3


def features(sessions: list[list[str]]) -> dict[str, tuple[str, list[Json]]]:
    """Each one's method and requests."""
    plain = [{"session": {"events": [{"item_id": item} for item in each]}} for each in sessions]
    ids = sorted({item for each in sessions for item in each})
    rng = random.Random(1)
    changes: dict[str, Json] = {
        **{f"`{name}`": {"strategy": f"STRATEGY_{name.upper()}"} for name in STRATEGIES},
        "a filter": {"filter": {"conditions": [TENTH]}},
        "a boost": {"boosts": [{"condition": TENTH, "factor": 2}]},
        "a cap": {"caps": [{"attribute": "digit", "max_per_value": 2}]},
        "`explain`": {"explain": True},
        "`k` = 200": {"k": 200},
    }
    return {
        **{name: ("Recommend", [each | more for each in plain]) for name, more in changes.items()},
        "`Rank` of 50": ("Rank", [each | {"item_ids": rng.sample(ids, 50)} for each in plain]),
        "a batch of 100, for each request": (
            "BatchRecommend",
            [{"requests": plain[first : first + 100]} for first in range(0, len(plain), 100)],
        ),
    }


class Client:
    """One caller, which has a connection of each kind."""

    def __init__(self, addresses: Json) -> None:
        self.channel = grpc.insecure_channel(addresses["listen"])
        self.connection = http.client.HTTPConnection(addresses["http"])

    def post(self, path: str, body: bytes) -> bytes:
        self.connection.request("POST", f"/v1/{path}", body)
        reply = self.connection.getresponse()
        assert reply.status == 200, reply.read()
        return reply.read()

    def cpu_seconds(self) -> float:
        return float(json.loads(self.post("get-model", b"{}"))["server_cpu_seconds"])

    def time(self, send: Callable[[bytes], object], bodies: Iterator[bytes]) -> float:
        """The server's CPU microseconds for a call."""
        before, end, calls = self.cpu_seconds(), time.monotonic() + SECONDS, 0
        while time.monotonic() < end:
            send(next(bodies))
            calls += 1
        return 1e6 * (self.cpu_seconds() - before) / calls

    def compare(self, method: str, requests: list[Json]) -> list[str]:
        kind = message(f"{method}Request")
        binary = cycle([ParseDict(each, kind()).SerializeToString() for each in requests])
        text = cycle([json.dumps(each).encode() for each in requests])
        call = self.channel.unary_unary(f"/spare.v1.Recommender/{method}")
        rounds = [
            (self.time(call, binary), self.time(lambda body: self.post(PATHS[method], body), text))
            for _ in range(ROUNDS)
        ]
        count = len(requests[0].get("requests", [0]))
        return [spread([own / count for own, _ in rounds], 0), spread([b / a for a, b in rounds])]


@contextlib.contextmanager
def started(store: Path) -> Iterator[tuple[Client, float]]:
    """Also yields the seconds until the server is ready."""
    command = [str(PROGRAM), "serve", f"--store={store}", "--device=cpu", "--json"]
    command += [f"--{name}=127.0.0.1:0" for name in ["listen", "http", "metrics"]]
    start = time.monotonic()
    with on_one_core():
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    with server:
        try:
            assert server.stdout
            addresses = json.loads(server.stdout.readline())
            yield Client(addresses), time.monotonic() - start
        finally:
            server.terminate()


def column(shop: Split, store: Path) -> dict[str, list[str]]:
    printed = subprocess.check_output(
        [PROGRAM, "inspect", shop.test, "--sessions"], text=True, stderr=subprocess.DEVNULL
    )
    rng = random.Random(1)
    lines = [line.split() for line in printed.splitlines()[-2000:]]
    sessions = [line[: rng.randrange(1, min(len(line), 20))] for line in lines]
    with started(with_digits(store)) as (client, loading):
        cells = {name: client.compare(*each) for name, each in features(sessions).items()}
    flags = ["--store", store, "--threads=1", "--device=cpu"]
    evaluated = run_once(store / "timed.json", "eval", shop.test, "--targets=last", *flags)
    flags += ["--out", store / "lists.csv"]
    listed = run_once(store / "lists.json", "recommend", "--batch", shop.test, *flags)
    for name, result, unit in [("eval", evaluated, "examples"), ("--batch", listed, "lists")]:
        cells[f"`{name}`, with loading"] = [f"{1e6 * result['cpu_seconds'] / result[unit]:.0f}", ""]
    return cells | {"starting the server, s": [f"{loading:.2f}", ""]}


def main() -> None:
    with workers() as pool:
        stores = [store for store, _ in pool.map(train, SHOPS)]
    small, large = map(column, SHOPS, stores)
    header = [f"{s.name}: {what}" for s in SHOPS for what in ["CPU µs", "HTTP against gRPC"]]
    print_table(["", *header], [[name, *small[name], *large[name]] for name in small])


if __name__ == "__main__":
    main()

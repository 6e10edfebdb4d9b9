"""What calls at the limits, and crowds of connections, do to a server with one worker.

An argument names one of `calls`, `stream` and `connections`.
"""

import asyncio
import contextlib
import csv
import http.client
import json
import random
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import grpc
from harness import PROGRAM, WORK, Json, load, print_table, standard_split, train
from peers.wire import message
from traffic import cpu_seconds, memory_mb

SPLIT = standard_split("diginetica")
TOKEN = "benchmark"
SMALL = [f"a{n}" for n in range(98)]
CALLS = {
    "recommend": "Recommender/Recommend",
    "batch-recommend": "Recommender/BatchRecommend",
    "rank": "Recommender/Rank",
    "update-items": "Catalog/UpdateItems",
}


@dataclass
class Server:
    grpc: str
    http: str
    pid: int


def store() -> Path:
    """Its items have a category, a text of 2,300 bytes and 98 short attributes."""
    items = WORK / "limits-items.csv"
    if not items.exists():
        WORK.mkdir(parents=True, exist_ok=True)
        with open(SPLIT.train.parent / "items.csv") as given, open(items, "w") as file:
            rows = csv.writer(file)
            rows.writerow(["id", "category", "text", *SMALL])
            for n, (item, category) in enumerate(list(csv.reader(given))[1:]):
                rows.writerow([item, category, "x" * 2300, *(n % (2000 + a) for a in range(98))])
    return train(SPLIT, f"--items={items} --check-sessions=0 epochs=0.2 attributes=0")[0]


@contextlib.contextmanager
def serving() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "token").write_text(TOKEN)
        command = [str(PROGRAM), "serve", f"--store={store()}", "--threads=1", "--device=cpu"]
        command += [f"--{name}=127.0.0.1:0" for name in ["listen", "http", "metrics"]]
        command += [f"--admin-token-file={folder}/token", f"--state={folder}/state", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                assert server.stdout
                addresses = json.loads(server.stdout.readline())
                yield Server(addresses["listen"], addresses["http"], server.pid)
            finally:
                server.terminate()


def cases() -> dict[str, tuple[str, Json]]:
    rng = random.Random(1)

    def ids(count: int, width: int = 0) -> list[str]:
        return [str(n).ljust(width, "x") for n in rng.sample(range(1, 43000), count)]

    def asking(events: int = 5, **fields: object) -> Json:
        return {"session": {"events": [{"item_id": item} for item in ids(events)]}} | fields

    def conditions(values: int, width: int = 0) -> list[Json]:
        return [{"attribute": SMALL[n % 98], "none_of": ids(values, width)} for n in range(100)]

    def boosts(values: int, width: int = 0) -> list[Json]:
        return [{"condition": each, "factor": 1.1} for each in conditions(values, width)]

    def batch(request: Json, count: int = 1000) -> tuple[str, Json]:
        return "batch-recommend", {"requests": [request] * count}

    def update(items: int, attributes: int, size: int) -> tuple[str, Json]:
        values = {name: "y" * size for name in SMALL[:attributes]}
        return "update-items", {"items": [{"item_id": i, "attributes": values} for i in ids(items)]}

    caps = [{"attribute": name, "max_per_value": 1} for name in ["category", *SMALL, "category"]]
    every = [*SMALL, "category", "text"]
    return {
        "1,000 × k=1000": batch(asking(k=1000)),
        "the same, with the text": batch(asking(k=1000, return_attributes=["text"])),
        "the same, with short attributes": batch(asking(k=1000, return_attributes=SMALL)),
        "1,000 × 100 boosts and 100 caps": batch(asking(k=1000, boosts=boosts(5), caps=caps)),
        "1,000 × 1,000 events": batch(asking(1000)),
        "1,000 × 1,000 long exclusions": batch(asking(filter={"exclude_item_ids": ids(1000, 60)})),
        "200 rules of 10,000 values": (
            "recommend",
            asking(
                k=1000,
                caps=caps,
                boosts=boosts(10000, 28),
                filter={"conditions": conditions(10000, 28)},
            ),
        ),
        "ranking 10,000, with everything": (
            "rank",
            asking(
                10000,
                item_ids=ids(10000),
                explain=True,
                return_attributes=every,
                boosts=boosts(10000, 60),
            ),
        ),
        "10,000 updates of 25 attributes": update(10000, 25, 50),
        "250 updates of 64 KB": update(250, 1, 65000),
    }


def encoded(call: str, request: Json, transport: str) -> bytes:
    if transport == "HTTP":
        return json.dumps(request, separators=(",", ":")).encode()
    body: bytes = message(CALLS[call].split("/")[1] + "Request")(**request).SerializeToString()
    return body


def send(server: Server, call: str, body: bytes, transport: str) -> str:
    """Returns the status."""
    bearer = f"Bearer {TOKEN}"
    if transport == "HTTP":
        with contextlib.closing(http.client.HTTPConnection(server.http)) as connection:
            connection.request("POST", f"/v1/{call}", body, {"Authorization": bearer})
            reply = connection.getresponse()
            while reply.read(1 << 20):
                pass
            return str(reply.status)
    options = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(server.grpc, options) as channel:
        try:
            method = channel.unary_unary(f"/spare.v1.{CALLS[call]}")
            method(body, metadata=[("authorization", bearer)], timeout=20)
        except grpc.RpcError as error:
            return str(error.code().name)
    return "OK"


@contextlib.contextmanager
def repeating(server: Server, calls: list[tuple[str, bytes, str]]) -> Iterator[Counter[str]]:
    """Sends each call again and again, on a connection of its own."""
    statuses: Counter[str] = Counter()
    done = threading.Event()

    def repeat(call: tuple[str, bytes, str]) -> None:
        while not done.is_set():
            statuses[send(server, *call)] += 1

    with ThreadPoolExecutor(len(calls)) as pool:
        running = [pool.submit(repeat, call) for call in calls]
        try:
            yield statuses
        finally:
            done.set()
        for each in running:
            each.result()


def ordinary(server: Server, seconds: int) -> list[str]:
    """The share of calls that met their deadline, and their p99."""
    result = load(server.grpc, SPLIT.test, 50, "--deadline-ms=250", seconds=seconds)
    missed = sum(result["errors"].values()) / (50 * seconds)
    return [f"{100 * (1 - missed):.1f}", f"{result['latency_ms']['p99']:.0f}"]


def calls() -> None:
    rows = []
    for name, (call, request) in cases().items():
        for transport in ["gRPC", "HTTP"]:
            body = encoded(call, request, transport)
            with serving() as server:
                Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # Forgets the peak.
                before = memory_mb(server.pid)
                with repeating(server, [(call, body, transport)]) as statuses:
                    timely = ordinary(server, 4)
                rise = memory_mb(server.pid, "VmHWM") - before
            sizes = [f"{len(body) / 1e6:.1f}", f"{rise:.0f}"]
            rows.append([name, transport, " ".join(statuses), *sizes, *timely])
            print(*rows[-1], file=sys.stderr)
    print_table(["call", "over", "status", "MB sent", "rise, MB", "timely, %", "p99, ms"], rows)


def stream() -> None:
    """Every call but the updates, twice over each transport, all at once."""
    asked = [
        (call, encoded(call, request, transport), transport)
        for call, request in cases().values()
        for transport in ["gRPC", "HTTP"]
        if call != "update-items"
    ]
    with serving() as server:
        before = memory_mb(server.pid)
        with repeating(server, asked * 2) as statuses:
            timely = ordinary(server, 60)
        sizes = [f"{size:.0f}" for size in [before, memory_mb(server.pid, "VmHWM")]]
    print_table(
        ["callers", "statuses", "idle, MB", "peak, MB", "timely, %", "p99, ms"],
        [[str(2 * len(asked)), str(dict(statuses)), *sizes, *timely]],
    )


async def crowd(address: str, body: bytes, seconds: int) -> list[tuple[bytes, float]]:
    """Opens 1,000 connections at once and keeps them busy. Gives each reply's status and time."""
    request = b"POST /v1/recommend HTTP/1.1\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)
    end = time.monotonic() + seconds
    replies = []

    async def client() -> None:
        host, port = address.split(":")
        reader, writer = await asyncio.open_connection(host, port)
        while (start := time.monotonic()) < end:
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(head.lower().split(b"content-length:")[1].split()[0]))
            replies.append((head.split()[1], time.monotonic() - start))
            if head.split()[1] == b"429":
                await asyncio.sleep(0.5)
        writer.close()

    await asyncio.gather(*(client() for _ in range(1000)))
    return replies


def connections() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (10000, 10000))
    with serving() as server:
        host, port = server.http.split(":")
        before = memory_mb(server.pid)
        with contextlib.ExitStack() as held:
            for _ in range(5000):
                held.enter_context(socket.create_connection((host, int(port))))
            time.sleep(1)
            used = cpu_seconds(server.pid)
            time.sleep(20)
            share = (cpu_seconds(server.pid) - used) / 20
            idle = [f"{100 * share:.2f}", f"{memory_mb(server.pid) - before:.0f}"]
        print_table(["5,000 idle connections: % of a core", "MB"], [idle])

        rows = []
        for k in [20, 1000]:
            request = {"session": {"events": [{"item_id": "100"}]}, "k": k}
            replies = asyncio.run(crowd(server.http, json.dumps(request).encode(), 5))
            times = sorted(took for status, took in replies if status == b"200")
            counts = Counter(status.decode() for status, _ in replies)
            rows.append([str(k), str(dict(counts)), f"{1000 * times[len(times) // 2]:.0f}"])
        print_table(
            ["1,000 busy connections: k", "statuses in 5 s", "p50 of the answered, ms"], rows
        )


if __name__ == "__main__":
    parts = {"calls": calls, "stream": stream, "connections": connections}
    for part in sys.argv[1:] or parts:
        parts[part]()

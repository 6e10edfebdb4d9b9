"""Real sessions as requests, and what a server spends on them."""

import json
import os
import random
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from harness import BUILD, Json
from peers.wire import message


def prefixes(test: Path, count: int = 15000) -> list[list[str]]:
    """A split's examples without their targets, shuffled."""
    sessions = [line.split()[:-1] for line in test.read_text().splitlines()]
    random.Random(1).shuffle(sessions)
    return sessions[:count]


def request(session: list[str], **fields: Any) -> Any:
    events = [{"item_id": item} for item in session]
    return message("RecommendRequest")(session={"events": events}, **fields)


def replies(address: str, sessions: list[list[str]], **fields: Any) -> list[set[str]]:
    found = []
    with grpc.insecure_channel(address) as channel:
        for first in range(0, len(sessions), 500):
            batch = message("BatchRecommendRequest")(
                requests=[request(each, **fields) for each in sessions[first : first + 500]]
            )
            reply = channel.unary_unary("/spare.v1.Recommender/BatchRecommend")(
                batch.SerializeToString()
            )
            results = message("BatchRecommendResponse").FromString(reply).results
            found += [{item.item_id for item in each.response.items} for each in results]
    return found


def agreement(found: list[set[str]], expected: list[set[str]]) -> float:
    """In percent."""
    same = sum(len(one & other) for one, other in zip(found, expected, strict=True))
    return 100 * same / sum(map(len, expected))


def write_requests(path: Path, requests: Iterable[Any]) -> Path:
    path.write_text("".join(each.SerializeToString().hex() + "\n" for each in requests))
    return path


def family(pid: int) -> Iterator[int]:
    yield pid
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(stat.read_text().rpartition(")")[2].split()[1])
        except OSError:
            continue
        if parent == pid:
            yield from family(int(stat.parent.name))


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants."""
    stats = [
        Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in family(pid)
    ]
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def memory_mb(pid: int, kind: str = "VmRSS") -> float:
    return (
        int(re.findall(kind + r":\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
        * 1024
        / 1e6
    )


@dataclass
class Target:
    address: str
    pid: int
    requests: Path
    method: str = "/spare.v1.Recommender/Recommend"

    def replay(self, mode: str, count: float, seconds: int = 3) -> Json:
        """`mode` is "rate" or "callers"."""
        command = [
            BUILD / "bench/replay",
            self.address,
            self.method,
            self.requests,
            seconds,
            mode,
            int(count),
        ]
        before = cpu_seconds(self.pid)
        result: Json = json.loads(subprocess.check_output(list(map(str, command))))
        result["cpu_us"] = 1e6 * (cpu_seconds(self.pid) - before) / result["sent"]
        if mode == "callers" and result["answered"] < result["sent"]:
            sys.exit(f"calls to {self.method} failed")
        return result

    def climb(self, rate: float) -> list[Json]:
        """Returns the runs that met a p99 of 10 ms.

        Until one run is met, the rate falls by a third. It then rises by a quarter until two in a
        row miss, and then from the best by 5%.
        """
        met: list[Json] = []
        for step in [1.25, 1.05]:
            rate = met[-1]["rate"] * step if met else rate
            misses = 0
            while misses < 2 or (not met and misses < 5):
                result = self.replay("rate", rate) | {"rate": rate}
                is_met = result["answered"] == result["sent"] and result["p99"] <= 10
                misses = 0 if is_met else misses + 1
                met += [result] if is_met else []
                rate *= step if met else 2 / 3
            if not met:
                break
        return met

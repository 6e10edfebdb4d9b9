"""How soon a snapshot of a million items is in force, and what variants add to a request."""

import csv
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from harness import CORES, PROGRAM, Json, load, print_table, spread, standard_split, train
from traffic import cpu_seconds, memory_mb

SPLIT = standard_split("diginetica")
PRODUCTS = list(csv.reader((SPLIT.train.parent / "items.csv").read_text().splitlines()))[1:]
ON_ONE_CORE = ["taskset", "-c", str(CORES[0])]
ROUNDS = 5


def write_feed(path: Path, variants: int, new_products: int = 0) -> None:
    """Diginetica's products with their categories, and made-up names, brands, prices and stock."""
    rng = random.Random(1)
    new = [(f"new {n}", rng.choice(PRODUCTS)[1]) for n in range(new_products)]
    with open(path, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "parent_id", "name", "category", "brand", "price", "size", "stock"])
        for product, category in [*PRODUCTS, *new]:
            name = " ".join(f"word{int(rng.paretovariate(0.4)) % 5000}" for _ in range(3))
            shared = [name, category, f"brand{rng.randrange(500)}", f"{rng.randrange(5, 300)}.99"]
            for size in range(variants or 1):
                ids = [f"{product}-{size}", product] if variants else [product, ""]
                rows.writerow([*ids, *shared, size, int(size == 0 or rng.random() < 0.7)])


def publish(feed: Path, store: Path) -> Json:
    command = [*ON_ONE_CORE, str(PROGRAM), "items", str(feed), f"--store={store}", "--force"]
    with subprocess.Popen(
        [*command, "--json"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        result: Json = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return result | {"cpu_seconds": usage.ru_utime + usage.ru_stime}


@contextmanager
def serving(folder: Path, variants: int) -> Iterator[Json]:
    store = Path(
        shutil.copytree(train(SPLIT, "--check-sessions=0 epochs=0.2")[0], folder / "store")
    )
    write_feed(folder / "feed.csv", variants)
    publish(folder / "feed.csv", store)
    command = [*ON_ONE_CORE, str(PROGRAM), "serve", f"--store={store}", "--device=cpu", "--json"]
    command += [f"--{name}=127.0.0.1:0" for name in ["listen", "http", "metrics"]]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline()) | {"store": store, "pid": server.pid}
        finally:
            server.terminate()


def time_until_in_force(feed: Path, server: Json) -> list[float]:
    """Seconds until it is published and until it is in force, and the CPU seconds of both."""
    start, used = time.monotonic(), cpu_seconds(server["pid"])
    result = publish(feed, server["store"])
    published = time.monotonic()
    while True:
        with urllib.request.urlopen(f"http://{server['http']}/v1/get-model", b"{}") as reply:
            if json.load(reply)["catalog"] == result["catalog"]:
                used = cpu_seconds(server["pid"]) - used + result["cpu_seconds"]
                return [published - start, time.monotonic() - start, used]
        time.sleep(0.1)


def million(folder: Path) -> None:
    rows = []
    for label, variants, new in [
        ("variants of trained products", 24, 0),
        ("new products", 0, 960_000),
    ]:
        write_feed(folder / "large.csv", variants, new)
        with serving(folder / label, 0) as server, ThreadPoolExecutor() as pool:
            timing = pool.submit(time_until_in_force, folder / "large.csv", server)
            errors = 0
            while not timing.done():
                errors += sum(load(server["listen"], SPLIT.test, 20, seconds=2)["errors"].values())
            sizes = [f"{memory_mb(server['pid'], kind):.0f}" for kind in ["VmRSS", "VmHWM"]]
            rows.append([label, *(f"{took:.1f}" for took in timing.result()), str(errors), *sizes])
    header = ["a million", "published, s", "in force, s", "CPU, s", "errors", "MB", "peak MB"]
    print_table(header, rows)


def cost(folder: Path) -> None:
    largest = Counter(category for _, category in PRODUCTS).most_common(1)[0][0]
    rules = [
        "",
        f"--where=category={largest}",
        "--where=price<=200",
        "--boost=price<=200:2",
        "--cap=brand=1",
        "--where=size=0",
    ]
    rows = []
    with serving(folder / "plain", 0) as plain, serving(folder / "sizes", 5) as sizes:
        for rule in rules:
            ratios = []
            for _ in range(ROUNDS):
                without, within = (
                    load(server["listen"], SPLIT.test, 500, *rule.split(), seconds=1)
                    for server in [plain, sizes]
                )
                ratios.append(within["server_cpu_us"] / without["server_cpu_us"])
            rows.append([rule or "no rule", spread(ratios, 2)])
    print_table(["request", "CPU time with five variants of each product, against none"], rows)


if __name__ == "__main__":
    os.sched_setaffinity(0, CORES[1:] or CORES)
    with tempfile.TemporaryDirectory() as name:
        million(Path(name))
        cost(Path(name))

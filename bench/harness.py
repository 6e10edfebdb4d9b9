"""What the benchmarks share: the program, the data, and models that are trained only once."""

import contextlib
import csv
import hashlib
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

BUILD = Path(__file__).resolve().parent.parent / "build"
PROGRAM = BUILD / "spare"
DATA = Path(os.environ["SPARE_DATA_DIR"])

# Named for the program's bytes, so that an interrupted run resumes and a new build starts afresh.
WORK = BUILD / "bench-results" / hashlib.sha256(PROGRAM.read_bytes()).hexdigest()[:12]

CORES = sorted(os.sched_getaffinity(0))

Json = dict[str, Any]


@dataclass(frozen=True)
class Split:
    name: str
    train: Path
    test: Path
    targets: str


def standard_split(name: str) -> Split:
    folder = DATA / "splits" / name
    return Split(name, folder / "train.sessions", folder / "test.sessions", "last")


def run_once(result: Path, *arguments: object, program: Path = PROGRAM) -> Json:
    """Returns the program's JSON with its time and peak memory, from `result` if that exists."""
    if not result.exists():
        print("spare", *arguments, file=sys.stderr)
        command = [str(program), *map(str, arguments), "--json"]
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            assert process.stdout and process.stderr
            errors, output = process.stderr.read(), process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(errors.decode())
        result.parent.mkdir(parents=True, exist_ok=True)
        used = {"wall_seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss / 1024}
        used["cpu_seconds"] = usage.ru_utime + usage.ru_stime
        result.write_text(json.dumps(json.loads(output) | used))
    loaded: Json = json.loads(result.read_text())
    return loaded


def train(
    split: Split, choices: str = "", seed: int = 1, threads: int = 1, program: Path = PROGRAM
) -> tuple[Path, Json]:
    """Trains, by default on one core, and returns the store and what `train` printed.

    `choices` are flags and KEY=VALUE settings. A bare --items gets the split's item file.
    """
    settings = dict(word.split("=") for word in choices.split() if not word.startswith("--"))
    flags = [word for word in choices.split() if word.startswith("--")]
    flags += [f"--set={key}={value}" for key, value in sorted(settings.items())]
    flags += [f"--seed={seed}", f"--threads={threads}", "--device=cpu"]
    key = hashlib.sha256(repr([program, flags]).encode()).hexdigest()
    store = WORK / f"{split.name}-{key[:8]}"
    if "--items" in flags:
        flags.insert(flags.index("--items") + 1, str(split.train.parent / "items.csv"))
    arguments = ["train", split.train, "--store", store, *flags]
    return store, run_once(store / "train.json", *arguments, program=program)


def exported(store: Path) -> Path:
    run_once(store / "export.json", "models", "export", "--store", store, "--out", store / "export")
    return store / "export"


def grown(items: int, kind: str = "noisy") -> tuple[Path, int]:
    """RetailRocket's model with at least so many items, and its number of copies: see grow.cc."""
    source, trained = train(standard_split("retailrocket"))
    store = WORK / f"{kind}-{items}"
    if not (store / "pointers.json").exists():
        subprocess.run([BUILD / "bench/grow", source, str(items), kind, store], check=True)
    return store, -(-items // trained["items"])


def with_digits(store: Path) -> Path:
    """Publishes a catalogue that gives each item a random `digit`, for rules to use."""
    ids = json.loads((exported(store) / "item_ids.json").read_text())
    rng = random.Random(1)
    with open(store / "digits.csv", "w") as file:
        csv.writer(file).writerows([["id", "digit"], *([each, rng.randrange(10)] for each in ids)])
    run_once(store / "digits.json", "items", store / "digits.csv", "--store", store)
    return store


def in_copies(sessions: list[list[str]], copies: int) -> list[list[str]]:
    return [[f"{item}~{n % copies}" for item in session] for n, session in enumerate(sessions)]


def workers() -> ThreadPoolExecutor:
    """Runs a job of one thread on each core."""
    return ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8))


@contextlib.contextmanager
def on_one_core() -> Iterator[None]:
    """What starts meanwhile has the first core, and what starts afterwards the others."""
    os.sched_setaffinity(0, CORES[:1])
    try:
        yield
    finally:
        os.sched_setaffinity(0, CORES[1:])


@contextlib.contextmanager
def serving(
    store: Path, *flags: object, threads: int = 1, device: str = "cpu", program: Path = PROGRAM
) -> Iterator[tuple[str, int]]:
    """Yields a server's address and process id."""
    command = [
        str(program),
        "serve",
        "--store",
        str(store),
        f"--threads={threads}",
        f"--device={device}",
        "--json",
    ]
    command += ["--listen=127.0.0.1:0", "--metrics=127.0.0.1:0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["listen"], server.pid
        finally:
            server.terminate()


def load(address: str, log: Path, rate: float, *flags: object, seconds: int = 5) -> Json:
    command = [PROGRAM, "load", log, "--server", address, "--rate", int(rate), "--seconds", seconds]
    output = subprocess.check_output([*map(str, [*command, *flags]), "--json"])
    result: Json = json.loads(output)
    return result


def spread(values: Sequence[float], digits: int = 2) -> str:
    """The median and the range."""
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print("|", " | ".join(header), "|")
    print("|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(row), "|")
    print(flush=True)

"""Runs the program under test."""

import contextlib
import csv
import json
import os
import random
import subprocess

PROGRAM = os.environ["PROGRAM_UNDER_TEST"]
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith("SPARE_")}
ENVIRONMENT["SPARE_THREADS"] = "1"  # Several tests run at once.

# Ids that a careless reader, shell, page or spreadsheet would change.
AWKWARD_IDS = ["007", "7", "1e5", "NA", "Äpfel", "9223372036854775809", "=1+1", "[a,b]", "<b>"]
IDS = AWKWARD_IDS + [f"item {i}" for i in range(111)]


def start(*arguments, env=None):
    return subprocess.Popen(
        [PROGRAM, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=ENVIRONMENT | (env or {}),
    )


def spare(*arguments, code=0, env=None):
    """Returns standard output and standard error, having checked the exit code."""
    process = start(*arguments, env=env)
    out, err = process.communicate()
    assert process.returncode == code, err
    return out, err


def spare_json(*arguments, **options):
    return json.loads(spare(*arguments, "--json", **options)[0])


@contextlib.contextmanager
def serving(store):
    """Yields the process and its addresses, and expects a clean exit on SIGTERM."""
    free = "127.0.0.1:0"
    with start("serve", "--store", store, "--listen", free, "--metrics", free, "--json") as server:
        try:
            ready = server.stdout.readline()
            assert ready, server.stderr.read()
            yield json.loads(ready)
        finally:
            server.terminate()
        assert server.wait(timeout=60) == 0


def write_shop(folder):
    """Shoppers who mostly step to the next item but one, or back."""
    rng = random.Random(1)
    for name, sessions in [("events.csv", range(1200)), ("later.csv", range(1200, 1400))]:
        with open(folder / name, "w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(["session_id", "item_id", "timestamp"])
            for session in sessions:
                at = rng.randrange(len(IDS))
                for step in range(rng.randint(2, 7)):
                    rows.writerow([session, IDS[at], 1_700_000_000 + 100 * session + step])
                    at = (at + rng.choice([2, 2, 2, 1, -2, 3])) % len(IDS)
    with open(folder / "items.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [["id", "Name", "tags"]]
            + [[i, f"Product {i}\x1b[0m", f"a{n % 2}|b{n // 10}"] for n, i in enumerate(IDS)]
        )

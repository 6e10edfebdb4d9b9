"""Writes the click log of a generated shop of any size."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

SHELF = 50  # Items that shoppers compare with each other.
START = 1_735_689_600_000
DAYS = 60


def write_log(path: Path, items: int, events: int, seed: int = 1) -> None:
    """Shelves and their items have long-tailed popularity. A shopper stays on a shelf, moves to a
    nearby one, or goes back to an item. Rows are in time order, so sessions interleave."""
    rng = np.random.default_rng(seed)
    opens = rng.random(events) < 0.25
    opens[1:] &= ~opens[:-1]
    opens[0] = True
    session = np.cumsum(opens) - 1
    first = np.flatnonzero(opens)

    moves = np.cumsum(rng.integers(1, 4, events) * (rng.random(events) < 0.25))
    shelves = items // SHELF
    entry = (shelves * rng.random(len(first)) ** 2).astype(np.int64)
    shelf = (entry[session] + moves - moves[first][session]) % shelves
    item = shelf * SHELF + (SHELF * rng.random(events) ** 2).astype(np.int64)
    returns = np.flatnonzero((rng.random(events) < 0.15) & (np.arange(events) - first[session] > 1))
    item[returns] = item[returns - 2]

    pauses = np.cumsum(rng.integers(2_000, 120_000, events))
    starts = np.sort(rng.integers(0, DAYS * 86_400_000, len(first)))
    time = START + starts[session] + pauses - pauses[first][session]
    order = np.argsort(time, kind="stable")
    columns = {
        "session_id": 10**9 + rng.permutation(len(first))[session][order],
        "item_id": 10**6 + rng.permutation(items)[item][order],
        "timestamp": time[order],
    }
    pyarrow.csv.write_csv(pa.table(columns), path)

"""Titles and embeddings as evidence, where the ids alone say too little."""

import csv
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import spare, spare_json

KINDS = 30
ITEMS = 3000


def write_sessions(path, count, rng, items=ITEMS):
    """A session keeps to one kind, and most items are seen only a few times."""
    kinds = [range(rng.randrange(KINDS), items, KINDS) for _ in range(count)]
    path.write_text("".join(" ".join(map(str, rng.sample(kind, 2))) + "\n" for kind in kinds))
    return path


def write_items(folder, form, rng):
    ids = [str(item) for item in range(ITEMS)]
    centres = [[rng.gauss(0, 1) for _ in range(200)] for _ in range(KINDS)]
    vectors = [[x + rng.gauss(0, 0.3) for x in centres[item % KINDS]] for item in range(ITEMS)]
    if form == "parquet":
        column = pa.array(vectors, pa.list_(pa.float32()))
        pq.write_table(pa.table({"item_id": ids, "clip": column}), folder / "items.parquet")
        return folder / "items.parquet"
    titles = [f"Модель {item} ВИД{item % KINDS}" for item in range(ITEMS)]
    columns = {"title": titles, "vector": map(json.dumps, vectors)}
    with open(folder / "items.csv", "w", newline="") as file:
        csv.writer(file).writerows([["item_id", form], *zip(ids, columns[form], strict=True)])
    return folder / "items.csv"


@pytest.mark.parametrize("form", ["title", "vector", "parquet"])
def test_content_finds_items_of_the_same_kind_for_trained_and_new_products(tmp_path, form):
    rng = random.Random(1)
    log = write_sessions(tmp_path / "log.sessions", 900, rng, ITEMS - KINDS)
    store = ["--store", tmp_path / "store"]

    def share_of_same_kind(items):
        lists = {item: spare_json("recommend", item, *store, "-k", 10)["items"] for item in items}
        return sum(
            int(shown["item_id"]) % KINDS == int(item) % KINDS
            for item, reply in lists.items()
            for shown in reply
        ) / (10 * len(items))

    trained, new = log.read_text().split()[:12:2], range(ITEMS - 6, ITEMS)
    spare("train", log, *store, "--force")
    assert share_of_same_kind(trained) < 0.7
    spare("train", log, *store, "--force", "--items", write_items(tmp_path, form, rng))
    assert share_of_same_kind(trained) > 0.85
    assert share_of_same_kind(new) > 0.85

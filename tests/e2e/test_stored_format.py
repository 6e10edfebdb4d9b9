"""A store in each format must give the replies that it gave when it was written.

tests/stores/README.md says how to add one.
"""

import json
import shutil
from pathlib import Path

import pytest
from program import serving

STORES = sorted((Path(__file__).resolve().parent.parent / "stores").glob("format-*"))


def test_there_is_a_store():
    assert STORES


@pytest.mark.parametrize("folder", STORES, ids=lambda folder: folder.name)
def test_a_stored_version_and_its_state_give_the_same_replies(folder, tmp_path, admin):
    store = shutil.copytree(folder, tmp_path / "store")
    with serving(store, *admin) as server:
        for line in (folder / "replies.jsonl").read_text().splitlines():
            request, expected = json.loads(line)
            items = server.call("recommend", **request)["items"]
            assert items == [
                item | {"score": pytest.approx(item["score"], abs=0.01)} for item in expected
            ]

"""A store in each format must give the replies that it gave when it was written.

tests/stores/README.md says how to add one.
"""

import json
import shutil
from pathlib import Path

import pytest
from program import serving, spare, spare_json

STORES = sorted((Path(__file__).resolve().parent.parent / "stores").glob("format-*"))


def test_there_is_a_store_of_each_format():
    assert [folder.name for folder in STORES] == ["format-1", "format-2"]


def expect_replies_of(folder, server):
    for line in (folder / "replies.jsonl").read_text().splitlines():
        request, expected = json.loads(line)
        items = server.call("recommend", **request)["items"]
        for item in expected:
            item["score"] = pytest.approx(item["score"], abs=0.01)
            item.setdefault("parent_id", "")
            if explanation := item.get("explanation"):
                relation = "VIEWED_TOGETHER" if explanation["path"] else "UNSPECIFIED"
                explanation.setdefault("relation", f"RELATION_{relation}")
        assert items == expected


@pytest.mark.parametrize("folder", STORES, ids=lambda folder: folder.name)
def test_a_stored_version_and_its_state_give_the_same_replies(folder, tmp_path, admin):
    with serving(shutil.copytree(folder, tmp_path / "store"), *admin) as server:
        expect_replies_of(folder, server)


def test_a_store_holds_both_formats_and_a_rollback_crosses_them(shop, tmp_path, admin):
    store = shutil.copytree(STORES[0], tmp_path / "store")
    (old,) = (store / "versions").iterdir()
    files = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    with serving(store, *admin) as server:
        flags = ["--store", store, "--force"]
        new = spare_json("train", shop / "later.csv", *flags)["version"]
        server.await_version(new)
        assert "1e5" not in str(server.call("recommend", k=1000)["items"])
        formats = [
            spare_json("models", "show", name, "--store", store)["format"]
            for name in [old.name, new]
        ]
        assert formats == [1, 2]
        spare("models", "verify", "--store", store)
        spare("models", "rollback", "--store", store)
        server.await_version(old.name)
        expect_replies_of(STORES[0], server)
    assert files == {path: path.read_bytes() for path in files}

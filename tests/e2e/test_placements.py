"""Placements and experiments, from the merchandiser's file to the backend's reply."""

import hashlib
import json

import pytest
from program import serving, session, spare, spare_json, wait_until
from wire import Grpc, connected

ARMS = [
    {"name": "control", "share": 30, "strategy": "STRATEGY_TRENDING"},
    {"name": "model", "share": 70},
]
FILE = {
    "blocked_item_ids": ["1e5"],
    "placements": [
        {"name": "home", "k": 5, "experiment": {"name": "home-1", "arms": ARMS}},
        {
            "name": 'a "b"',
            "filter": {"conditions": [{"attribute": "tags", "any_of": ["b3"]}]},
            "pins": [{"item_id": "item 25", "position": 1}],
        },
    ],
}


def store_placements(store, file=FILE, **options):
    path = store.parent / "placements.json"
    path.write_text(json.dumps(file), encoding="utf-8-sig")
    return spare("placements", "set", path, "--store", store, **options)


def test_servers_follow_the_file_and_keep_the_last_good_one(store):
    with serving(store) as server:
        assert "no placement 'home'" in server.call("recommend", 404, placement="home")["message"]
        assert "1e5" in server.recommend("007")
        store_placements(store)
        wait_until(lambda: "1e5" not in server.recommend("007"))
        assert spare_json("placements", "show", "--store", store) == FILE

        bad = {"placements": [{"name": "x", "return_attributes": ["colour"]}]}
        assert "placements[0].return_attributes" in store_placements(store, bad, code=2)[1]
        (store / "placements/pointers.json").write_text("{")
        wait_until(lambda: server.metric("spare_placements_up_to_date") == 0)
        assert len(server.recommend(placement="home")) == 5
        for _ in ["damaged", "deleted"]:
            with serving(store) as restarted:
                assert "1e5" not in restarted.recommend("007")
            (store / "placements/pointers.json").unlink(missing_ok=True)
        store_placements(store, {})
        wait_until(lambda: "1e5" in server.recommend("007"))
        wait_until(lambda: server.metric("spare_placements_up_to_date") == 1)


def test_a_block_outlasts_feeds_updates_and_versions(shop, store, admin):
    store_placements(store)
    with serving(store, *admin) as server:
        server.call("update-items", items=[{"item_id": "1e5", "available": True}])
        flags = ["--items", shop / "items.csv", "--store", store, "--force"]
        server.await_version(spare_json("train", shop / "later.csv", *flags)["version"])
        assert "1e5" not in server.recommend("007", k=1000)
        assert server.call("get-item", item_id="1e5")["blocked"]
        ids = ["1e5", "7", "item 22", "item 25"]
        ranked = server.call("rank", placement='a "b"', session=session("item 20"), item_ids=ids)
        assert [(item["item_id"], item["unavailable"]) for item in ranked["items"]] == [
            ("item 25", False),
            ("item 22", False),
            ("1e5", True),
            ("7", True),
        ]
    shown = spare_json("recommend", "007", "--store", store, "--placement=home")["items"]
    assert len(shown) == 5
    assert "1e5" not in spare("recommend", "007", "--store", store)[0]


def test_the_arm_is_the_documented_function_of_the_key_whatever_the_canary(shop, store):
    store_placements(store)
    canary = spare_json("train", shop / "events.csv", "--store", store, "--no-promote")["version"]
    spare("models", "canary", canary, "--percent=50", "--store", store)
    with serving(store) as server, connected(Grpc, server) as client:
        seen = set()
        for key in map(str, range(200)):
            draw = int(hashlib.sha256(f"home-1\n{key}".encode()).hexdigest()[:13], 16) / 2**52
            request = {"placement": "home", "routing_key": key, "session": session("7")}
            reply = client.decode("Recommend", client.call("Recommend", **request)[1])
            arm, source = ("control", "POPULAR") if draw < 0.3 else ("model", "MODEL")
            assert (reply["experiment"], reply["arm"]) == ("home-1", arm)
            assert reply["items"][0]["source"] == f"SOURCE_{source}"
            seen.add((arm, reply["model_version"]))
        assert len(seen) == 4
        assert server.call("recommend", placement="home")["arm"] == ""


@pytest.mark.parametrize(
    ("result", "fields"),
    [
        ("full", {"k": 10}),
        ("short", {}),
        ("empty", {"filter": {"conditions": [{"attribute": "tags", "any_of": ["b4"]}]}}),
    ],
)
def test_replies_are_counted_by_stored_placement_and_previews_are_not(store, result, fields):
    store_placements(store)
    with serving(store) as server:
        server.call("recommend", placement='a "b"', preview=True, **fields)
        server.call("recommend", placement='a "b"', **fields)
        server.call("recommend", 404, placement="invented")
        series = f'spare_placement_replies_total{{arm="",placement="a \\"b\\"",result="{result}"}}'
        wait_until(lambda: server.metric(series) == 1)
        assert "invented" not in server.request("/metrics", address=server.metrics)[1]
        store_placements(store, {})
        wait_until(lambda: server.metric(series) is None)

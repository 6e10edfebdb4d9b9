"""Events.Record, and what reads its log."""

import csv
import fcntl
import json
import os

import pytest
from program import IDS, TOKEN, Server, grpcurl, serving, spare, spare_json, wait_until
from wire import Grpc, connected


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "events-token").write_text(TOKEN)
    return ["--event-log", tmp_path / "events", "--events-token-file", tmp_path / "events-token"]


def logged(folder):
    files = sorted(folder.rglob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def test_it_is_off_by_default_and_has_a_token_of_its_own(store, recording, tmp_path):
    (tmp_path / "admin").write_text("another")
    admin = ["--admin-token-file", tmp_path / "admin"]
    with serving(store, *admin) as server:
        assert "--events-token-file" in server.call("record", 403, token="another")["message"]
    with serving(store, *admin, *recording) as server:
        server.call("record", 401, token="another")
        server.call("get-item", 401, item_id="7")
    serve = ["serve", "--store", store]
    assert "need each other" in spare(*serve, *recording[:2], code=2)[1]
    inside = ["--shown-log", os.path.relpath(tmp_path / "events/shown")]
    assert "lie apart" in spare(*serve, *recording, *inside, code=2)[1]


def test_a_shop_with_no_model_records_and_then_trains_on_that(shop, recording, tmp_path):
    with open(shop / "later.csv", encoding="utf-8") as file:
        visits = {}
        for row in csv.DictReader(file):
            visits.setdefault(row["session_id"], []).append({"item_id": row["item_id"]})
    (tmp_path / "store").mkdir()
    with serving(tmp_path / "store", *recording) as server, connected(Grpc, server) as client:
        health = grpcurl(
            server.listen, "grpc.health.v1.Health/Check", {"service": "spare.v1.Events"}
        )
        assert json.loads(health.stdout) == {"status": "SERVING"}
        for name, events in visits.items():
            assert client.call("Record", session_id=name, events=events)[0] == 0
        assert (
            spare("inspect", tmp_path / "events", "--sessions")[0]
            == (spare("inspect", shop / "later.csv", "--sessions")[0])
        )
        trained = spare_json("train", tmp_path / "events", "--store", tmp_path / "store")
        server.await_version(trained["version"])
        assert IDS[2] in server.recommend(IDS[0])


def test_a_call_is_logged_whole_or_not_at_all_and_a_retry_is_read_once(store, recording, tmp_path):
    bought = {"item_id": 'a\n"', "type": "EVENT_TYPE_PURCHASE", "price": 19.99, "quantity": 2}
    own = {"item_id": "7", "event_id": "mine", "time": "2026-01-01T00:00:00Z", "request_id": "r"}
    with serving(store, *recording) as server:
        for fault, cause in [
            ({"session_id": "undefined"}, "session_id is 'undefined'"),
            ({"session_id": "s", "events": [bought, {}]}, "events[1].item_id is empty"),
            ({"session_id": "s", "events": [bought | {"event_id": "x"}]}, "needs a time"),
            ({"session_id": "s", "events": [bought] * 10001}, "the limit is 10000"),
        ]:
            assert cause in server.call("record", 400, **fault)["message"]
        ids = server.call("record", session_id="s", user_id="u", events=[own, bought, bought])
        server.call("record", session_id="s", user_id="u", events=[own])
        lines = logged(tmp_path / "events")
        assert server.metric('spare_recorded_events_total{type="purchase"}') == 2
    assert [line["event_id"] for line in lines] == [*ids["event_ids"], "mine"]
    assert len(set(ids["event_ids"])) == 3 and lines[0]["request_id"] == "r"
    assert lines[1].items() >= {"item_id": 'a\n"', "price": 19.99, "user_id": "u"}.items()
    assert "3 events in 1 sessions" in spare("inspect", tmp_path / "events")[0]


def test_a_full_spool_refuses_events_and_a_crash_loses_none(store, storage, recording, tmp_path):
    flags = [*recording[2:], "--event-log=s3://shop/spooled", "--spool", tmp_path / "spool"]
    event = {"session_id": "s", "events": [{"item_id": "7"}]}
    crashed = Server(store, *flags)
    with crashed.process:
        ids = crashed.call("record", **event)["event_ids"]
        crashed.process.kill()
    (left,) = (tmp_path / "spool").rglob("*.jsonl")
    with open(left, "a") as file:
        file.write('{"half of a li')
    with serving(store, *flags) as server:
        wait_until(lambda: not left.exists())
        with open(left, "w") as held:  # As by another server, so it is not uploaded.
            fcntl.flock(held, fcntl.LOCK_EX)
            held.truncate(3 << 30)
            headers = {"Authorization": f"Bearer {TOKEN}"}

            def is_refused():
                status, text = server.request("/v1/record", json.dumps(event), headers)
                ids.extend(json.loads(text).get("event_ids", []))
                return status == 503

            wait_until(is_refused)
            left.unlink()
        wait_until(lambda: not is_refused())
    assert sorted(json.loads(n)["event_id"] for n in storage.lines("shop/spooled")) == sorted(ids)


def test_many_sessions_make_a_new_product_trend_and_one_does_not(shop, store, recording, admin):
    with serving(store, *recording, *admin) as server:
        new = [{"item_id": name, "attributes": {"tags": "c"}} for name in ["hyped", "wanted"]]
        server.call("update-items", items=new)
        server.call("record", session_id="bot", events=[{"item_id": "hyped"}] * 5000)
        for visit in range(40):
            server.call("record", session_id=str(visit), events=[{"item_id": "wanted"}])

        def trending():
            rule = {"conditions": [{"attribute": "tags", "none_of": ["b9"]}]}
            return server.recommend(strategy="STRATEGY_TRENDING", k=100, filter=rule)

        wait_until(lambda: trending()[0] == "wanted")
        assert "hyped" not in trending()
        server.await_version(spare_json("train", shop / "events.csv", "--store", store)["version"])
        assert trending()[0] == "wanted"

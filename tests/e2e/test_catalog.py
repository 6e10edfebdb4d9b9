"""The catalogue's own timeline, beside versions and live updates."""

import json
import os
import random
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from program import ENVIRONMENT, serving, session, spare, spare_json, wait_until

TRAINED = [f"t{n}" for n in range(8)]
ALL = [*TRAINED, "n0", "n1", "n2"]


@pytest.fixture(params=["embedded", "shared"])
def state(request, monkeypatch):
    if request.param == "shared":
        monkeypatch.setitem(ENVIRONMENT, "SPARE_STATE", request.getfixturevalue("valkey").url)


class Shop:
    def __init__(self, folder, ids=TRAINED):
        self.store, self.feed = folder / "models", folder / "feed.csv"
        self.log = folder / "log.sessions"
        self.log.write_text("".join(f"{a} {b}\n" for a, b in zip(ids, ids[1:], strict=False)))

    def write(self, text, at=None):
        """A file's own time is coarser than the clock."""
        self.feed.write_text(text)
        at = at or time.time_ns()
        os.utime(self.feed, ns=(at, at))
        return self.feed

    def train(self, *flags, code=0):
        command = ["train", self.log, "--store", self.store, "--model=item-knn", *flags]
        return spare_json(*command, code=code)["version"]

    def publish(self, text, *flags, at=None):
        return spare_json("items", self.write(text, at), "--store", self.store, *flags)

    def offered(self, *flags):
        reply = spare_json("recommend", "--store", self.store, "--k=1000", *flags)
        return {item["item_id"] for item in reply["items"]}

    def settle(self, server):
        pointers = json.loads((self.store / "pointers.json").read_text())
        catalog = json.loads((self.store / "catalog/pointers.json").read_text())["current"]
        wanted = [pointers["current"], pointers.get("canary", ""), catalog]
        keys = ["version", "canary_version", "catalog"]
        wait_until(lambda: [server.call("get-model")[key] for key in keys] == wanted)
        return [name for name in wanted[:2] if name]


class Rule:
    """The rule of docs/items.md, for statements that arrive in the order of their times."""

    def __init__(self):
        self.rows, self.known, self.live = {}, set(TRAINED), {}

    def snapshot(self, rows):
        self.rows = rows
        self.known |= set(rows)
        for item, said in self.live.items():
            if said.get("listed"):
                del said["listed"]
            if item in rows:
                said.pop("price", None)
                if said.get("available") and rows[item][0] != "":
                    del said["available"]

    def update(self, item_id, deleted=False, attributes=None, **flags):
        if deleted:
            self.live.pop(item_id, None)
            return
        if attributes and item_id not in self.known and item_id not in self.live:
            flags["listed"] = True
        if flags.get("available"):
            flags["listed"] = True
        self.live.setdefault(item_id, {}).update(flags | (attributes or {}))

    def offered(self):
        prices = {}
        for item in ALL:
            said, (stock, price) = self.live.get(item, {}), self.rows.get(item, ("", ""))
            price = said.get("price", price)
            has_attributes = item in TRAINED or price or stock
            listed = said.get("listed", item in self.rows)
            if listed and said.get("available", stock != "0") and has_attributes:
                prices[item] = price
        return prices


@pytest.mark.parametrize("seed", range(2))
def test_any_sequence_of_changes_follows_the_rule(state, admin, tmp_path, seed):
    rng, shop, rule = random.Random(seed), Shop(tmp_path), Rule()

    def new_feed():
        rows = {
            item: (rng.choice(["", "0", "3"]), rng.choice(["", str(rng.randrange(1, 10**6))]))
            for item in ALL
            if rng.random() < 0.8
        } | {item: ("1", str(rng.randrange(1, 10**6))) for item in TRAINED[2:6]}
        rule.snapshot(rows)
        return "sku,stock,price\n" + "".join(f"{i},{s},{p}\n" for i, (s, p) in rows.items())

    shop.train("--items", shop.write(new_feed()))
    with ExitStack() as running:
        server = running.enter_context(serving(shop.store, *admin))
        for _ in range(45):
            match rng.choice(["update"] * 6 + ["publish", "train", "canary", "back", "restart"]):
                case "update":
                    change = rng.choice(
                        [
                            {"available": rng.random() < 0.6},
                            {"listed": rng.random() < 0.6},
                            {"attributes": {"price": str(rng.randrange(1, 99))}},
                            {"deleted": True},
                        ]
                    ) | {"item_id": rng.choice(ALL)}
                    rule.update(**change)
                    server.call("update-items", items=[change])
                case "publish":
                    shop.publish(new_feed(), "--force")
                case "train":
                    items = ["--items", shop.write(new_feed())] if rng.random() < 0.5 else []
                    spare("models", "promote", shop.train(*items, "--force"), "--store", shop.store)
                case "canary":
                    canary = shop.train("--no-promote", "--force")
                    spare("models", "canary", canary, "--percent=50", "--store", shop.store)
                case "back" if json.loads((shop.store / "pointers.json").read_text()).get(
                    "earlier"
                ):
                    spare("models", "rollback", "--store", shop.store)
                case "restart":
                    running.close()
                    server = running.enter_context(serving(shop.store, *admin))
                    wait_until(lambda started=server: started.request("/readyz")[0] == 200)
            for version in shop.settle(server):
                reply = server.call(
                    "recommend",
                    session=session("t3"),
                    include_session_items=True,
                    model_version=version,
                    return_attributes=["price"],
                )
                got = {i["item_id"]: i["attributes"].get("price", "") for i in reply["items"]}
                assert got == rule.offered()


def rows(ids, stock=1):
    return "".join(f"{item},{stock}\n" for item in ids)


def test_a_bad_feed_leaves_the_catalogue_and_a_refused_model_does_not(tmp_path):
    shop = Shop(tmp_path)
    shop.train("--items", shop.write("sku,stock\n" + rows(TRAINED)))
    for text, cause in [
        ("", "empty"),
        ("sku,stock\n", "no items"),
        ("sku,stock\n" + rows(TRAINED[:3]), "cut off"),
        ("sku,stock\n" + rows(TRAINED) + "t9", "wrong number"),
        ("sku,stock\n" + rows("xyz"), "another kind"),
        ("sku,stock\n" + rows(TRAINED, 0), "None of"),
        ("sku,size\n" + rows(TRAINED), "'stock' has gone"),
    ]:
        assert cause in spare("items", shop.write(text), "--store", shop.store, code=2)[1]
    assert not shop.publish("sku,stock\n" + rows(TRAINED[1:]), at=10**18)["published"]
    assert shop.offered() == set(TRAINED)

    shop.log.write_text("t0 t1\n")
    shop.train("--items", shop.write("sku,stock\n" + rows(TRAINED[:7]) + rows(["t7"], 0)), code=3)
    assert shop.offered() == set(TRAINED[:7])
    shop.publish("sku,stock\n" + rows(TRAINED[:2]), "--force")
    assert shop.offered() == set(TRAINED[:2])


def test_a_copied_or_older_file_undoes_no_update(state, admin, tmp_path):
    shop, text = Shop(tmp_path), "sku,stock,sale\n" + "".join(f"{i},0{i[1]},\n" for i in TRAINED)
    shop.train("--items", shop.write(text))
    with serving(shop.store, *admin) as server:

        def replace(text, *flags, at=None, code=0):
            command = ["items", shop.write(text, at), "--replace", "--server", server.listen]
            return spare(*command, *admin, *flags, code=code)[1]

        def view(item):
            shown = server.call("get-item", item_id=item)
            return shown["available"], shown["attributes"].get("sale")

        before = time.time_ns()
        restocked = {"item_id": "t0", "available": True, "attributes": {"sale": "yes"}}
        server.call("update-items", items=[restocked, {"item_id": "t1", "available": False}])
        assert not shop.publish(text)["published"]
        server.await_version(shop.train("--items", shop.feed))
        replace(text, at=before)
        assert (view("t0"), view("t1")) == ((True, "yes"), (False, None))

        replace(text)
        assert (view("t0"), view("t1")) == ((False, None), (True, None))
        on_sale = {"conditions": [{"attribute": "sale", "any_of": ["yes"]}]}
        assert server.recommend(filter=on_sale) == []

        assert "cut off" in replace("sku\nt1\n", code=2)
        replace("sku\nt1\n", "--force")
        assert server.recommend() == ["t1"]
        shop.publish(text + "t8,1,\n")
        shop.settle(server)
        assert set(server.recommend()) == {*TRAINED[1:], "t8"}


def test_an_attribute_revives_nothing_and_a_deleted_item_is_gone(state, admin, tmp_path):
    shop = Shop(tmp_path)
    shop.train()
    priced = [
        {"item_id": item, "attributes": {"price": "12.00 USD"}} for item in ["t7", "n0", "n1"]
    ]
    with serving(shop.store, *admin) as server:
        server.call("update-items", items=[*priced, {"item_id": "n1", "deleted": True}])
        server.call("get-item", 404, item_id="n1")
        server.await_version(Shop(tmp_path, TRAINED[:7]).train())
        assert set(server.recommend()) == {*TRAINED[:7], "n0"}
    assert shop.offered("--where=price=12") == {"n0"}
    with serving(shop.store, *admin) as server:
        wait_until(lambda: server.request("/readyz")[0] == 200)
        assert "n1" not in server.call("list-items")["item_ids"]


def test_the_model_learns_on_parents_and_is_measured_on_them(tmp_path):
    rng, shop = random.Random(1), Shop(tmp_path)
    visits = [range(first, first + 3) for first in rng.choices(range(40), k=600)]
    ids = [[f"p{n % 40}{rng.choice(['', '-S', '-M'])}" for n in visit] for visit in visits]
    shop.log.write_text("".join(" ".join(visit) + "\n" for visit in ids))
    shop.train()
    variants = [f"p{n}-{size},p{n},{int(size == 'M')},1\n" for n in range(40) for size in "SM"]
    shop.write("sku,parent_id,stock,cost\n" + "".join(variants))
    shop.train("--items", shop.feed)
    with serving(shop.store) as server:
        assert server.call("get-model")["items"] == 40
        (item,) = server.call("recommend", session=session("p4", "p5-S"), k=1)["items"]
        assert (item["item_id"], item["parent_id"]) == ("p6-M", "p6")
        server.call("recommend", 400, return_attributes=["cost"])
        for source in [["--store", shop.store], ["--server", server.listen]]:
            assert spare_json("eval", shop.log, *source, "--k=5")["hit_rate"]["5"] == 1


def test_a_format_1_store_keeps_its_stock_through_a_night_without_items(shop, tmp_path):
    store = tmp_path / "old"
    shutil.copytree(Path(__file__).resolve().parents[1] / "stores/format-1", store)
    command = ["recommend", "--store", store, "--k=1000", "--attribute=name"]

    def offered():
        return {item["item_id"]: item["attributes"] for item in spare_json(*command)["items"]}

    before = offered()
    assert "listed" in before and "live" in before and "1e5" not in before
    spare("train", shop / "events.csv", "--store", store, "--model=popular", "--force")
    assert offered() == before


def test_a_damaged_catalogue_is_not_swapped_in_and_stops_a_start(tmp_path):
    shop = Shop(tmp_path)
    shop.train("--items", shop.write("sku,stock\n" + rows(TRAINED[1:])))
    with serving(shop.store) as server:
        (shop.store / "catalog/pointers.json").write_text("{")
        wait_until(lambda: server.metric("spare_model_up_to_date") == 0)
        assert len(server.recommend()) == 7
    assert "the catalogue is damaged" in spare("serve", "--store", shop.store, code=1)[1]
    shutil.rmtree(shop.store / "catalog")
    assert shop.publish("sku,stock\n" + rows(TRAINED[2:]))["published"]
    assert shop.offered() == set(TRAINED[2:])

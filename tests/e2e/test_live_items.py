import pytest
from program import ENVIRONMENT, IDS, TOKEN, Server, grpcurl, serving, spare, spare_json

SOLD_OUT = [{"item_id": "1e5", "available": False}]


@pytest.fixture(params=["embedded", "shared"], autouse=True)
def state(request, monkeypatch):
    """Every test here runs against both kinds."""
    if request.param == "shared":
        monkeypatch.setitem(ENVIRONMENT, "SPARE_STATE", request.getfixturevalue("valkey").url)
    return request.param


def everything(server):
    lists = [
        server.recommend(*viewed, k=1000, include_session_items=True)
        for viewed in [["007", "1e5"], []]
    ]
    assert sorted(lists[0]) == sorted(lists[1])
    return set(lists[0])


def test_an_update_survives_a_kill_a_new_version_a_rollback_and_updates_being_off(
    shop, store, admin, state
):
    rest = set(IDS) - {"1e5"}
    server = Server(store, *admin)
    with server.process:
        try:
            server.call("update-items", items=SOLD_OUT)
            assert everything(server) == rest
        finally:
            server.process.kill()

    with serving(store, *admin) as server:
        assert everything(server) == rest
        train = ["train", shop / "events.csv", "--items", shop / "items.csv", "--model=item-knn"]
        server.await_version(spare_json(*train, "--store", store, "--force")["version"])
        assert everything(server) == rest
        server.await_version(spare_json("models", "rollback", "--store", store)["current"])
        assert everything(server) == rest
        assert len(spare_json("recommend", "--store", store, "-k", 1000)["items"]) == len(rest)
        if state == "embedded":
            assert "in use by another server" in spare("serve", "--store", store, code=1)[1]

    with serving(store) as server:
        assert everything(server) == rest


def test_a_wrong_token_or_a_bad_batch_changes_nothing(store, admin):
    with serving(store, *admin) as server:
        for token in [None, TOKEN[:-1], TOKEN + "x"]:
            server.call("update-items", 401, token, items=SOLD_OUT)
            server.call("get-item", 401, token, item_id="7")
        refused = grpcurl(server.listen, "spare.v1.Catalog/UpdateItems", {"items": SOLD_OUT})
        assert "Unauthenticated" in refused.stderr
        bad = server.call("update-items", 400, items=[*SOLD_OUT, {"available": True}])
        assert bad["message"] == "items[1].item_id is empty"
        assert everything(server) == set(IDS)
        server.call("get-item", 404, item_id="absent")
    assert TOKEN[:-1] not in server.log()


def test_an_item_file_changes_only_what_it_names(store, admin, tmp_path):
    feed = tmp_path / "feed.csv"
    feed.write_text("SKU;Price;In stock\n7;3,50;\n1e5;2;\nNA;;no\nnew;9;yes\n")
    with serving(store, *admin) as server:
        server.call("update-items", items=SOLD_OUT)
        spare("items", feed, "--server", server.listen, *admin)
        item = server.call("get-item", item_id="7")
        assert (item["attributes"]["Price"], item["attributes"]["tags"]) == ("3.50", "a1|b0")
        priced = {"conditions": [{"attribute": "price", "min": 0}]}
        assert server.recommend("007", filter=priced) == ["7", "new"]
        assert everything(server) == set(IDS) - {"1e5", "NA"} | {"new"}


@pytest.mark.parametrize("extra", [0, 10001])
def test_a_snapshot_hides_the_rest_and_revives_nothing_sold_out(store, admin, tmp_path, extra):
    feed = tmp_path / "feed.csv"
    with serving(store, *admin) as server:
        flags = ["--replace", "--force", "--server", server.listen]

        def replace(ids, code=0):
            feed.write_text("id\n" + "".join(f'"{i}"\n' for i in ids))
            return spare("items", feed, *flags, *admin, code=code)[1]

        server.call("update-items", items=SOLD_OUT)
        assert "knows none of the ids" in replace(["70"], code=2)
        replace(["7", "1e5", *(f"x{i}" for i in range(extra))])
        assert everything(server) == {"7"}
        replace(IDS)
        assert everything(server) == set(IDS) - {"1e5"}
        if extra:
            assert not server.call("get-item", item_id="x10000")["available"]

"""The strategies on a log of orders, through the commands and the server."""

import csv
import json
import random
import shutil

import pyarrow.parquet as pq
import pytest
from program import serving, spare, spare_json

CUSTOMERS = ["=cmd()", *(f"c{n}" for n in range(199))]


def write_orders(path, orders, event="purchase"):
    """A pot n goes with a lid n, and each customer has a tea, which they often buy alone."""
    rng = random.Random(orders.start)
    with open(path, "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["session_id", "customer_id", "item_id", "event", "timestamp", "price"])
        for order in orders:
            customer, kind = order % len(CUSTOMERS), rng.randrange(40)
            items = [f"pot {kind}", f"lid {kind}"] if rng.random() < 0.7 else []
            items += [f"tea {customer % 30}"] if not items or rng.random() < 0.6 else []
            for item in items:
                time = 1_700_000_000 + 3600 * order
                rows.writerow([order, CUSTOMERS[customer], item, event, time, 5])


@pytest.fixture(scope="module")
def grocer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grocer")
    write_orders(folder / "old.csv", range(3000))
    write_orders(folder / "new.csv", range(3000, 3400))
    trained = spare_json("train", folder / "old.csv", "--store", folder / "store")
    (folder / "trained.json").write_text(json.dumps(trained))
    return folder


def test_training_measures_each_strategy_and_names_the_fallbacks(grocer):
    trained = json.loads((grocer / "trained.json").read_text())
    tasks = {task["task"]: task for task in trained["tasks"]}
    assert set(tasks) == {"cart", "cart with history", "one item", "next order", "newest sessions"}
    for name in ["cart", "one item", "next order"]:
        assert tasks[name]["recall"]["10"] > tasks[name]["baselines"]["popular"]["recall"]["10"]
    assert set(trained["fallbacks"]) == {"next", "similar", "purchase"}


def test_the_command_takes_its_items_as_a_cart_or_as_earlier_purchases(grocer):
    def first(strategy, *items):
        flags = ["--store", grocer / "store", "--strategy", strategy, "--explain", "-k", 1]
        return spare("recommend", *items, *flags)[0]

    assert "lid 7" in first("bought_together", "pot 7", "tea 1")
    assert "× with pot 7" in first("bought_together", "pot 7") and "bought" in first(
        "next", "pot 7"
    )
    assert "tea 3" in first("buy_again", "tea 3", "pot 1", "lid 1")
    assert (
        "--strategy" in spare("recommend", "--store", grocer / "store", "--strategy=x", code=2)[1]
    )


def test_eval_takes_histories_from_the_older_log_and_speaks_of_orders(grocer, tmp_path):
    flags = ["--store", grocer / "store", "--baselines"]
    both = [grocer / "old.csv", grocer / "new.csv"]
    result = spare_json("eval", *both, *flags, "--strategy=buy_again")
    (task,) = result["tasks"]
    assert (task["sessions"], result["warnings"]) == (400, [])
    assert set(task["baselines"]) == {"popular", "most-bought"}
    assert "no session" in spare("eval", *both, *flags, "--strategy=purchase", code=2)[1]

    out = spare("eval", grocer / "new.csv", *flags, "--report", tmp_path / "page.html")[0]
    page = (tmp_path / "page.html").read_text()
    assert "Sample orders" in page and "bought_together, cart: recall" in page
    assert "click" not in (out + page).lower() and "viewed" not in page.lower()
    spare("eval", *both, *flags, "--strategy=bought_together", "--report", tmp_path / "page.html")
    assert "one item: recall" in (tmp_path / "page.html").read_text()


def test_batch_lists_are_the_same_in_each_format_and_from_a_server(grocer, tmp_path):
    """Below the tea, a pot and its lid score so alike that the passing of time can swap them."""

    def write(name, *flags):
        command = ["recommend", "--batch", grocer / "old.csv", "--strategy=buy_again", "-k", 1]
        assert spare_json(*command, "--out", tmp_path / name, *flags)["lists"] == len(CUSTOMERS)
        return tmp_path / name

    store = ["--store", grocer / "store"]
    rows = pq.read_table(write("lists.parquet", *store)).to_pylist()
    lists = [(row["user_id"], row["rank"], row["item_id"]) for row in rows]
    teas = {(name, 1, f"tea {n % 30}") for n, name in enumerate(CUSTOMERS)}
    assert len(lists) == len(CUSTOMERS) and set(lists) == teas
    with serving(grocer / "store") as server:
        lines = write("lists.jsonl", "--server", server.listen).read_text().splitlines()
    assert [tuple(json.loads(line).values())[:3] for line in lines] == lists
    with open(write("lists.csv", *store, "--threads=2"), newline="") as file:
        table = list(csv.reader(file))[1:]
    assert [(name, int(rank), item) for name, rank, item, _ in table] == [
        ("'=cmd()" if name == "=cmd()" else name, *rest) for name, *rest in lists
    ]


def test_a_batch_covers_every_session_and_leaves_no_file_when_it_fails(grocer, tmp_path):
    command = ["recommend", "--batch", grocer / "new.csv", "--store", grocer / "store", "--out"]
    assert "colour" in spare(*command, tmp_path / "a.csv", "--where=colour=red", code=2)[1]
    assert ".parquet" in spare(*command, tmp_path / "a.xlsx", code=2)[1]
    assert not list(tmp_path.iterdir())
    spare(*command, tmp_path / "a.parquet", "-k", 1)
    ids = pq.read_table(tmp_path / "a.parquet")["session_id"].to_pylist()
    assert ids == [str(order) for order in range(3000, 3400)]


def test_the_server_names_bad_fields_and_takes_a_load_of_each_strategy(grocer):
    with serving(grocer / "store") as server:
        for field, request in [
            ("strategy", {"strategy": "STRATEGY_BEST"}),
            ("history[0].type", {"history": [{"item_id": "a", "type": "bought"}]}),
            ("history[0].time", {"history": [{"item_id": "a", "time": "yesterday"}]}),
            ("history[0].time", {"history": [{"item_id": "a", "time": 5}]}),
            ("time", {"time": "1969-01-01T00:00:00Z"}),
        ]:
            assert field in server.call("recommend", status=400, **request)["message"]
        for strategy in ["purchase", "similar", "bought_together", "buy_again", "trending"]:
            flags = ["--server", server.listen, "--strategy", strategy, "--deadline-ms=60000"]
            result = spare_json("load", grocer / "new.csv", *flags, "--rate=20", "--seconds=1")
            assert (result["requests"], result["errors"]) == (20, {})


def test_the_gate_refuses_a_log_whose_purchases_have_gone(grocer, tmp_path):
    store = shutil.copytree(grocer / "store", tmp_path / "store")
    write_orders(tmp_path / "views.csv", range(3400), event="view")
    errors = spare("train", tmp_path / "views.csv", "--store", store, code=3)[1]
    assert "are purchases still tracked?" in errors


def test_the_store_holds_no_customer(grocer):
    for path in (grocer / "store").rglob("*"):
        assert path.is_dir() or b"=cmd()" not in path.read_bytes()
    components = spare_json("models", "show", "--store", grocer / "store")["components"]
    assert set(components["sessions"]["tensors"]) == {"items.offsets", "items.values", "types"}

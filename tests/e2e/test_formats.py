import csv
import datetime
import gzip
import json
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from program import ENVIRONMENT, PROGRAM, spare, spare_json

START = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
ITEMS = [7, 12, 2**53 - 1]
EXPECTED = "7 12 9007199254740991\n"


def sessions(*arguments, stdin=None):
    command = [PROGRAM, "inspect", "--sessions", *arguments]
    return subprocess.check_output(command, input=stdin, env=ENVIRONMENT).decode()


@pytest.mark.parametrize("kind", [pa.int64(), pa.float64(), pa.string(), pa.decimal128(20, 0)])
def test_parquet_ids_are_the_same_whatever_their_type(tmp_path, kind):
    times = [START + datetime.timedelta(milliseconds=i) for i in range(3)]
    columns = {
        "nested": [{"a": 1, "b": 2}] * 3,
        "ts": pa.array(times, pa.timestamp("ms", "Asia/Tokyo")),
        "session": pa.array(["s"] * 3).dictionary_encode(),
        "sku": pa.array(ITEMS).cast(kind),
        "category": [["a", "b"], None, []],
    }
    path = tmp_path / "log.parquet"
    pq.write_table(pa.table(columns).take([2, 0, 1]), path, row_group_size=2)
    assert sessions(path) == sessions("-", stdin=path.read_bytes()) == EXPECTED
    summary = spare_json("inspect", path)
    assert (summary["last_event_at"], summary["attributes"]) == (
        "2024-01-01T00:00:00.002Z",
        ["category"],
    )
    path.write_bytes(path.read_bytes()[:-9])
    assert "cannot read" in spare("inspect", path, code=2)[1]


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
def test_compressed_files_are_read_whole_or_not_at_all(tmp_path, codec):
    lines = [
        json.dumps({"session": 1, "sku": item, "ts": i}) + "\n" for i, item in enumerate(ITEMS)
    ]
    packed = b"".join(pa.compress(line.encode(), codec, asbytes=True) for line in lines)
    assert sessions("-", stdin=packed) == EXPECTED
    for cut in [1, 5, 20]:
        (tmp_path / "log").write_bytes(packed[:-cut])
        assert "Truncated" in spare("inspect", tmp_path / "log", code=2)[1]


def test_printed_sessions_read_back_as_themselves(shop, tmp_path):
    printed = sessions(shop / "events.csv")
    assert "item%205" in printed
    (tmp_path / "log.sessions.gz").write_bytes(gzip.compress(printed.encode()))
    assert sessions(tmp_path / "log.sessions.gz") == printed


@pytest.mark.parametrize(
    ("path", "rows", "session", "item"),
    [
        ("diginetica", 12391, "session_id", "item_id"),
        ("dressipi", 1094, "session_id", "item_id"),
        ("online-retail", 541909, "InvoiceNo", "StockCode"),
        ("otto", 862, "session", "events.aid"),
        ("rees46", 4999, "user_session", "product_id"),
    ],
)
def test_real_logs_are_read_with_no_flags(data, path, rows, session, item):
    summary = spare_json("inspect", data / "logs" / path)
    assert (summary["columns"]["session"], summary["columns"]["item"]) == ([session], [item])
    assert summary["rows"] == rows == summary["events"] + sum(d["rows"] for d in summary["dropped"])
    assert not any(dropped["unreadable"] for dropped in summary["dropped"])
    assert (summary["ties"]["shuffled"] > 0) == (path == "online-retail")


def test_digineticas_sessions_follow_their_timeframe(data):
    path = data / "logs/diginetica/item-views.csv"
    expected = {}
    with open(path) as file:
        for row in sorted(
            csv.DictReader(file, delimiter=";"), key=lambda row: int(row["timeframe"])
        ):
            expected.setdefault(row["session_id"], []).append(row["item_id"])
    lines = [" ".join(items) for items in expected.values() if len(items) > 1]
    assert sorted(sessions(path).splitlines()) == sorted(lines)


def test_parquet_rows_are_duplicates_only_if_every_column_agrees(tmp_path):
    first = {"session": 1, "item": "a", "time": 1_700_000_001}
    first |= {"flag": True, "number": 1, "page": "x", "nested": {"list": [{"key": 1}]}}
    others = [{"flag": False}, {"number": 2}, {"number": None}, {"page": "y"}]
    others += [{"nested": {"list": [{"key": 2}]}}, {"nested": {"list": []}}]
    table = pa.Table.from_pylist([first | change for change in [{}, {}, *others]])
    for name in ["1.parquet", "2.parquet"]:
        pq.write_table(table, tmp_path / name, row_group_size=3)
    assert spare("inspect", tmp_path, "--sessions")[0].split() == ["a"] * 7
    assert spare("inspect", tmp_path, "--sessions", "--keep-duplicates")[0].count("a") == 16


@pytest.mark.parametrize("kind", [pa.decimal128(38, 9), pa.float32()])
def test_whole_numbers_of_any_type_are_whole_ids(tmp_path, kind):
    ids = pa.array([0, 105, 1000]).cast(kind)
    pq.write_table(pa.table({"session": [1] * 3, "sku": ids, "ts": [1, 2, 3]}), tmp_path / "log")
    assert sessions(tmp_path / "log") == "0 105 1000\n"


def ga4_row(second, name, visitor, ids):
    params = {"page": ("/", None), "ga_session_id": (None, 5)}
    return {
        "event_timestamp": (1_700_000_000 + second) * 10**6,
        "event_name": name,
        "event_params": [
            {"key": key, "value": {"string_value": text, "int_value": number}}
            for key, (text, number) in params.items()
        ],
        "user_id": None,
        "user_pseudo_id": visitor,
        "device": {"category": "mobile"},
        "items": [{"item_id": item, "item_name": item.upper(), "price": 2.5} for item in ids],
    }


def test_a_nested_export_is_the_same_in_parquet_and_json(tmp_path):
    rows = [ga4_row(0, "page_view", "v", [])] * 9000
    rows += [ga4_row(1, "view_item", "v", "a"), ga4_row(2, "view_item", "w", "c")]
    rows += [ga4_row(3, "view_item_list", "v", "xy"), ga4_row(4, "add_to_cart", "v", "b")]
    rows += [ga4_row(5, "purchase", "w", "c")]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "log.parquet")
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    for path in tmp_path.iterdir():
        assert sessions(path) == sessions("-", stdin=path.read_bytes()) == "a b\nc c\n"
        summary = spare_json("inspect", path)
        assert (summary["rows"], summary["attributes"]) == (9006, ["name", "price"])
        assert summary["event_meanings"]["view_item_list"] == {"type": "ignore", "guessed": False}
        assert sessions(path, "--event-type", "view_item_list=view,add_to_cart=ignore") in [
            "a x y\nc c\n",
            "a y x\nc c\n",
        ]


@pytest.mark.parametrize("kind", [pa.list_, pa.large_list, lambda kind: pa.list_(kind, 3)])
def test_parquet_lists_of_ids_and_times_are_read_in_step(tmp_path, kind):
    columns = {"sku": [[5, 3, 9], [4, 2, 8]], "ts": [[3, 1, 2], [4, 5, 6]]}
    columns = {name: pa.array(lists, kind(pa.int64())) for name, lists in columns.items()}
    columns["params"] = pa.array([[("session_id", n)] for n in "st"], pa.map_(pa.utf8(), pa.utf8()))
    pq.write_table(pa.table(columns), tmp_path / "log")
    assert sessions(tmp_path / "log") == "3 9 5\n4 2 8\n"


def test_a_pipe_that_would_have_to_be_read_again_names_the_flag():
    log = b"ts,visitorid,itemid,transactionid\n1,v,a,\n2,v,b,\n3,v,b,90\n"
    done = subprocess.run([PROGRAM, "inspect", "-"], input=log, capture_output=True, check=False)
    assert (done.returncode, b"--user-column 'visitorid'" in done.stderr) == (2, True)
    assert sessions("-", "--user-column=visitorid", stdin=log) == "a b b\n"


def test_huge_and_deep_parquet_lists_are_refused_in_little_memory(tmp_path):
    count = 50_000_000
    huge = pa.ListArray.from_arrays([0, count], pa.repeat(pa.scalar(1, pa.int8()), count))
    pq.write_table(pa.table({"session": [1], "sku": huge}), tmp_path / "huge")
    deep = 1
    for _ in range(40):
        deep = [deep]
    pq.write_table(pa.table({"session": [1], "sku": [deep]}), tmp_path / "deep")
    for name, message in [("huge", "more than 1000000 values"), ("deep", "more than 32 deep")]:
        command = ["prlimit", f"--data={1 << 30}", PROGRAM, "inspect", tmp_path / name]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_ga4s_real_export_is_read_with_no_flags(data):
    summary = spare_json("inspect", data / "logs/ga4")
    rows = pq.read_table(data / "logs/ga4", columns=["event_name", "items"]).to_pylist()
    ids = [
        item["item_id"] for row in rows if row["event_name"] == "purchase" for item in row["items"]
    ]
    assert summary["event_types"]["purchase"] == sum(item != "(not set)" for item in ids) > 0
    assert summary["columns"]["session"] == ["event_params.ga_session_id"]
    assert not any(dropped["unreadable"] for dropped in summary["dropped"])
    assert any("other ids" in note for note in summary["notes"])

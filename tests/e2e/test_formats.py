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

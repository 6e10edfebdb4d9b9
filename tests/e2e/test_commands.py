import csv
import json
import os
import pty
import subprocess

import pytest
from program import AWKWARD_IDS, ENVIRONMENT, IDS, PROGRAM, spare, spare_json


def test_train_reports_what_it_published(shop, tmp_path):
    out, err = spare("train", shop / "events.csv", "--store", tmp_path, "--json")
    result = json.loads(out)
    assert (result["sessions"], result["items"]) == (1200, len(IDS))
    assert [row["model"] for row in result["held_out"]] == [
        "spare",
        "popular",
        "recent",
        "item-knn",
        "session-knn",
    ]
    assert err.index("item 'item_id'") < err.index("encoder     100%") and "\r" not in err
    assert spare_json("models", "list", "--store", tmp_path)["current"] == result["version"]
    assert (
        spare_json("models", "show", "--store", tmp_path)["training"]["seconds"]
        == result["seconds"]
    )
    assert spare_json("models", "verify", "--store", tmp_path)["ok"]


@pytest.mark.parametrize("fraction", ["1/8", "0.125"])
def test_a_recent_fraction_keeps_the_newest_sessions(tmp_path, fraction):
    log = tmp_path / "log.sessions"
    log.write_text("".join(f"a{i} b{i}\n" for i in range(16)))
    spare("train", log, "--store", tmp_path, "--model", "popular", "--recent-fraction", fraction)
    items = spare_json("recommend", "--store", tmp_path)["items"]
    assert sorted(item["item_id"] for item in items) == ["a14", "a15", "b14", "b15"]


def test_a_model_that_needs_side_information_says_so(shop, tmp_path):
    train = ["train", shop / "events.csv", "--store", tmp_path, "--model", "srgnn-si"]
    assert "give them with --items" in spare(*train, code=2)[1]


def test_a_terminal_gets_a_progress_bar(shop, tmp_path):
    ours, theirs = pty.openpty()
    command = [PROGRAM, "train", shop / "later.csv", "--store", tmp_path]
    shown = b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=ENVIRONMENT):
        os.close(theirs)
        with pytest.raises(OSError):  # The end of a terminal's output.
            while True:
                shown += os.read(ours, 65536)
    assert b"\rencoder     [==" in shown


def test_ids_survive_the_whole_way(shop):
    reply = spare_json(
        "recommend", *AWKWARD_IDS, "--store", shop / "store", "-k", 1000, "--include-session-items"
    )
    assert reply["unknown_item_ids"] == []
    assert sorted(item["item_id"] for item in reply["items"]) == sorted(IDS)


def test_recommend_prints_names_and_reasons_as_text(shop):
    out, err = spare(
        "recommend", "item 10", "nothing", "--store", shop / "store", "--explain", "-k", 1
    )
    assert "Product item 12\\x1b[0m" in out and "× with item 10" in out
    assert "does not know 'nothing'" in err


def test_an_explained_path_is_in_the_exported_graph(shop, tmp_path):
    summary = spare_json("graph", "--store", shop / "store", "--out", tmp_path / "edges.csv")
    with open(tmp_path / "edges.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == summary["edges"]
    assert "'=1+1" in {row["from"] for row in rows}
    counts = {
        (r["from"].removeprefix("'"), r["to"].removeprefix("'")): int(r["count"]) for r in rows
    }

    items = spare_json("recommend", "007", "--store", shop / "store", "--explain", "-k", 100)[
        "items"
    ]
    paths = [item["explanation"]["path"] for item in items]
    assert sum(map(bool, paths)) > 10
    paths += [
        n["path"]
        for n in spare_json("graph", "--store", shop / "store", "--item", "007")["neighbours"]
    ]
    assert max(map(len, paths)) > 1
    for path in paths:
        at = "007"
        for step in path:
            assert counts[at, step["item_id"]] == step["count"] > 0
            at = step["item_id"]


def test_eval_compares_with_baselines_and_leaves_the_store_alone(shop, tmp_path):
    before = {path: path.stat().st_mtime_ns for path in (shop / "store").rglob("*")}
    report = tmp_path / "report.html"
    result = spare_json(
        "eval",
        shop / "later.csv",
        "--store",
        shop / "store",
        "--baselines",
        "--k",
        "5,1",
        "--report",
        report,
    )
    assert result["warnings"] == []
    assert list(result["hit_rate"]) == ["1", "5"]
    assert (
        result["discovery"]["hit_rate"]["5"]
        > 0.6
        > result["baselines"]["popular"]["discovery"]["hit_rate"]["5"]
    )
    page = report.read_text()
    assert "session-knn" in page and "<polyline" in page and "http:" not in page
    assert before == {path: path.stat().st_mtime_ns for path in (shop / "store").rglob("*")}


def test_eval_warns_of_a_log_that_the_model_has_seen(shop):
    assert (
        "1200 of its 1200 sessions"
        in spare("eval", shop / "events.csv", "--store", shop / "store")[1]
    )


def test_flags_beat_the_environment_which_beats_the_file(shop, tmp_path):
    config = tmp_path / "spare.toml"
    config.write_text(
        f'store = "{shop}/store"\nlisten = "x:1"\n[recommend]\nk = 3\n[eval]\nk = [7]\n'
    )

    def length(*arguments, **env):
        return len(spare_json("recommend", "7", *arguments, env=env)["items"])

    assert length("--config", config) == 3
    assert length(SPARE_CONFIG=str(config), SPARE_K="4") == 4
    assert length("--config", config, "-k", 5, SPARE_K="4") == 5
    assert length("--store", shop / "store", SPARE_SERVER="127.0.0.1:1") == 20
    assert "--k" in spare("recommend", "--config", config, env={"SPARE_K": "many"}, code=2)[1]
    config.write_text("stor = 'x'\n")
    assert "no flag 'stor'" in spare("recommend", "--config", config, code=2)[1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train absent.csv --store {new}", "cannot read absent.csv: No such file"),
        ("train /dev/null --store {new}", "the file is empty"),
        ("train {shop}/items.csv --store {new}", "found no session column"),
        ("train {shop}/events.csv", "--store is required"),
        ("train {shop}/events.csv --store {new} --model gpt", "the models are spare, spare-paper"),
        ("train {shop}/events.csv --store {new} --set epochs=-1", "epochs must be"),
        ("train {shop}/events.csv --store {new} --device cuda", "needs a GPU"),
        ("train {shop}/events.csv --store {new} --set graph=x", "one of normalised, paper, none"),
        ("train {shop}/events.csv --store {new} --recent-fraction 64", "such as 0.25 or 1/4"),
        ("serve --store {new}", "there is no store at"),
        ("recommend 7", "--store or --server is required"),
        ("recommend 7 --store {shop}/store -k 1001", "1001"),
        ("recommend --store {shop}/store --where price", "needs a condition such as"),
        ("recommend --store {shop}/store --where tags>=1", "no item has a number"),
        ("models canary 20200101-000000 --store {shop}/store --percent nan", "from 0 to 100"),
        ("models rollback --store {shop}/store", "none to roll back to"),
        ("serve --store {shop}/store --admin-token-file /dev/null", "must hold one token"),
        ("models show 20200101-000000 --store {shop}/store", "has no version"),
        ("graph --store {shop}/store --item absent", "does not know 'absent'"),
        ("eval {shop}/later.csv --store {shop}/store --targets first", "all or last"),
        ("trian", "trian"),
    ],
)
def test_bad_input_gets_one_message_and_exit_code_2(shop, tmp_path, command, message):
    arguments = command.format(shop=shop, new=tmp_path / "new").split()
    out, err = spare(*arguments, code=2, env={"CUDA_VISIBLE_DEVICES": ""})
    assert out == "" and message in err and err.count("\n") == 1
    assert not (tmp_path / "new").exists()


def test_rules_can_be_given_as_flags(shop):
    flags = ["--where=tags=b1|b2", "--where=tags!=a1", "--exclude=item 1", "--boost=tags=b2:1e9"]
    items = spare_json("recommend", "7", "--store", shop / "store", *flags)["items"]
    numbers = [IDS.index(item["item_id"]) for item in items]
    assert (sorted(numbers[:5]), sorted(numbers[5:])) == ([20, 22, 24, 26, 28], [12, 14, 16, 18])
    assert len(spare_json("recommend", "--store", shop / "store", "--cap=tags=3")["items"]) == 6


def test_a_half_copied_version_is_not_served(store):
    table = next(store.rglob("*.sst"))
    os.truncate(table, table.stat().st_size // 2)
    for command in [["serve", "--listen", "127.0.0.1:0"], ["recommend"], ["models", "verify"]]:
        err = spare(*command, "--store", store, code=1)[1]
        assert "is damaged" in err and table.name in err and err.count("\n") == 1


def test_the_version_names_the_build():
    lines = spare("--version")[0].splitlines()
    assert [line.split()[0] for line in lines] == ["spare", "instructions:", "CUDA:"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("tr", "train"), ("models ro", "rollback"), ("models prune --k", "--keep"), ("train ev", "")],
)
def test_bash_completes_commands_and_flags(typed, offered):
    script = spare("completions", "bash")[0]
    script += f"COMP_WORDS=(spare {typed}); COMP_CWORD={len(typed.split())}"
    script += "; _spare; echo ${COMPREPLY[*]}"
    assert subprocess.check_output(["bash", "-c", script], text=True).strip() == offered

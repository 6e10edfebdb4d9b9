import gzip
import hashlib
import io
import json
import signal
import time

import pyarrow.csv
import pyarrow.parquet
from program import serving, spare, spare_json, start, wait_until


def publish(shop, store, *flags):
    command = ["train", shop / "events.csv", "--store", store, "--model=item-knn", "--force"]
    return spare_json(*command, *flags)["version"]


def versions(store):
    return [
        entry["version"] for entry in spare_json("models", "list", "--store", store)["versions"]
    ]


def test_logs_read_as_they_do_from_a_folder(shop, storage):
    as_text = pyarrow.csv.ConvertOptions(column_types={"item_id": "string"})
    parquet = io.BytesIO()
    pyarrow.parquet.write_table(
        pyarrow.csv.read_csv(shop / "later.csv", convert_options=as_text), parquet
    )
    storage.write("shop/logs/day=1/a b.csv.gz", gzip.compress((shop / "events.csv").read_bytes()))
    storage.write("shop/logs/day=2/b.parquet", parquet.getvalue())
    storage.write("shop/logs/_SUCCESS", b"done")
    storage.write("shop/logs-old/c.csv", b"not a log")
    expected = spare("inspect", shop / "events.csv", shop / "later.csv", "--sessions")[0]
    for urls in [["logs"], ["logs/"], ["logs/day=1/a b.csv.gz", "logs/day=2"]]:
        assert spare("inspect", *(f"s3://shop/{url}" for url in urls), "--sessions")[0] == expected


def test_wrong_locations_and_credentials_are_named(shop, storage, admin):
    assert "no objects at" in spare("inspect", "s3://shop/absent", code=2)[1]
    assert "no such bucket" in spare("serve", "--store", "s3://absent/models", code=2)[1]
    assert "hunter2" not in spare("serve", "--store", "s3://me:hunter2@shop/models", code=2)[1]
    assert "need --state" in spare("serve", "--store", "s3://shop/models", *admin, code=2)[1]
    assert "s3://BUCKET" in spare("train", shop / "events.csv", "--store=gs://shop", code=2)[1]
    wrong = {"AWS_SECRET_ACCESS_KEY": "wrong"}
    command = ["train", shop / "events.csv", "--store", "s3://shop/models"]
    assert "s3://shop/models" in spare(*command, env=wrong, code=1)[1]


def test_a_version_is_visible_only_when_whole_and_leftovers_are_cleared(shop, storage):
    store = "s3://shop/whole"
    first = publish(shop, store)
    for path in storage.list(f"shop/whole/versions/{first}"):
        if not path.endswith(".sha256"):
            storage.write(path.replace(first, "20991231-000000"), storage.read(path))
    assert versions(store) == [first]
    spare("models", "promote", "20991231-000000", "--store", store, code=2)
    later = [publish(shop, store, "--keep=1") for _ in range(2)]
    assert versions(store) == later
    assert {path.split("/")[3] for path in storage.list("shop/whole/versions")} == set(later)


def test_trainers_at_once_lose_no_version_and_outwait_a_killed_one(shop, storage):
    store = "s3://shop/crowd"
    storage.write("shop/crowd/.locks/killed", b"held")
    began = time.monotonic()
    command = [
        "train",
        shop / "events.csv",
        "--store",
        store,
        "--model=popular",
        "--force",
        "--json",
    ]
    trainers = [start(*command) for _ in range(4)]
    published = sorted(json.loads(trainer.communicate()[0])["version"] for trainer in trainers)
    assert time.monotonic() - began > 28
    listed = spare_json("models", "list", "--store", store)
    assert [*listed["earlier"], listed["current"]] == published
    assert storage.list("shop/crowd/.locks") == []


def test_damage_in_the_bucket_is_refused_and_in_the_copy_is_mended(shop, storage, tmp_path):
    store = "s3://shop/damage"
    good = publish(shop, store)
    with serving(store):
        (copy,) = (tmp_path / "cache").rglob("*.sst")
    whole = copy.read_bytes()
    copy.write_bytes(whole[:-1])
    with serving(store) as server:
        assert (server.version, copy.read_bytes()) == (good, whole)

    bad = publish(shop, store)
    (table,) = (
        path for path in storage.list(f"shop/damage/versions/{bad}") if path.endswith(".sst")
    )
    storage.write(table, b"x" + storage.read(table)[1:])
    assert "does not match its hash" in spare("models", "verify", "--store", store, code=1)[1]
    with serving(store) as server:
        assert server.version == good
        storage.write(
            "shop/damage/pointers.json",
            storage.read("shop/damage/pointers.json").replace(bad.encode(), good.encode()),
        )
        wait_until(lambda: "pointers.json is damaged" in server.log())
        spare("models", "promote", good, "--store", store)
        wait_until(lambda: server.metric("spare_model_up_to_date") == 1)


def test_a_store_can_be_copied_to_a_bucket_and_back(store, storage, tmp_path):
    expected = spare_json("recommend", "7", "--store", store)["items"]
    for file in filter(lambda path: path.is_file(), store.rglob("*")):
        storage.write(f"shop/copied/{file.relative_to(store)}", file.read_bytes())
    spare("models", "promote", versions(store)[0], "--store", "s3://shop/copied")
    assert spare_json("recommend", "7", "--store", "s3://shop/copied")["items"] == expected
    (store / "pointers.json").write_bytes(storage.read("shop/copied/pointers.json"))
    assert spare_json("recommend", "7", "--store", store)["items"] == expected


def test_a_trainer_outwaits_an_outage_at_publishing(shop, storage):
    store = "s3://shop/patient"
    with start("train", shop / "events.csv", "--store", store, "--check-sessions=0") as trainer:
        assert any("loss" in line for line in trainer.stderr)
        trainer.send_signal(signal.SIGSTOP)
        storage.kill()
        try:
            trainer.send_signal(signal.SIGCONT)
            assert any("will try to publish again" in line for line in trainer.stderr)
        finally:
            storage.start()
        trainer.communicate()
    assert (trainer.returncode, len(versions(store))) == (0, 1)


def test_canaries_do_not_push_out_the_copy_of_the_current_version(shop, storage, tmp_path):
    store = "s3://shop/canaries"
    current = publish(shop, store)
    with serving(store) as server:
        for _ in range(5):
            canary = publish(shop, store, "--no-promote")
            spare("models", "canary", canary, "--percent=5", "--store", store)
            wait_until(lambda name=canary: name in json.dumps(server.call("get-model")))
    copies = {path.name for path in (tmp_path / "cache").glob("spare/stores/*/versions/*")}
    assert len(copies) == 4 and {current, canary} <= copies


def test_versions_that_do_not_load_do_not_push_out_the_copy_in_service(shop, storage, tmp_path):
    store = "s3://shop/unloadable"
    current = publish(shop, store)
    with serving(store) as server:
        for _ in range(5):
            server.process.send_signal(signal.SIGSTOP)
            later = publish(shop, store)
            path = f"shop/unloadable/versions/{later}/manifest"
            manifest = storage.read(f"{path}.json").replace(b'"item-knn"', b'"of a later release"')
            storage.write(f"{path}.json", manifest)
            digest = hashlib.sha256(manifest).hexdigest()
            storage.write(f"{path}.sha256", f"{digest}  manifest.json\n".encode())
            server.process.send_signal(signal.SIGCONT)
            wait_until(lambda name=later: f"version {name}: there is no model" in server.log())
    assert list((tmp_path / "cache").glob(f"spare/stores/*/versions/{current}"))

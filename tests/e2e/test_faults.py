"""Swaps, kills, a full disk and damaged files. `./run bench faults` runs these at full size."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from program import (
    ENVIRONMENT,
    FULL_SIZE,
    IDS,
    PROGRAM,
    serving,
    session,
    spare,
    spare_json,
    start,
    wait_until,
)


def resident_kb(server):
    return int(
        re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[1]
    )


def point_to(store, version):
    """Unlike `models promote`, this does not check the version first."""
    (store / "next").write_text(json.dumps({"format": 1, "current": version}))
    (store / "next").rename(store / "pointers.json")


def test_swaps_under_load_fail_no_request_mix_no_versions_and_leak_nothing(store, tmp_path):
    log = tmp_path / "other.sessions"
    log.write_text("".join(f"o{i} o{i + 1} o{i + 2}\n" for i in range(0, 9000, 3)))
    first = spare_json("models", "list", "--store", store)["current"]
    # Without a catalogue each version serves its own items, which tells the two apart.
    other = spare_json("train", log, "--store", tmp_path / "other", "--set=epochs=0.1", "--force")[
        "version"
    ]
    shutil.move(tmp_path / "other/versions" / other, store / "versions")
    shutil.rmtree(store / "catalog")
    done = False

    def ask():
        seen = set()
        while not done:
            requests = [{"session": session("7", "o7"), "k": 5}] * 70
            replies = [
                r["response"] for r in server.call("batch-recommend", requests=requests)["results"]
            ]
            (version,) = {reply["model_version"] for reply in replies}
            assert {i["item_id"] in IDS for reply in replies for i in reply["items"]} == {
                version == first
            }
            seen.add(version)
        return seen

    def swap(times):
        for version in [first, other] * (times // 2):
            point_to(store, version)
            server.await_version(version)

    with serving(store) as server, ThreadPoolExecutor() as pool:
        clients = [pool.submit(ask) for _ in range(2)]
        try:
            swap(2)
            before = resident_kb(server)
            swap(50 if FULL_SIZE else 20)
        finally:
            done = True
        assert set.union(*(client.result() for client in clients)) == {first, other}
        if "ASAN_OPTIONS" not in os.environ:  # That holds freed memory back.
            wait_until(lambda: resident_kb(server) <= 1.1 * before)


def test_a_trainer_killed_while_publishing_leaves_a_whole_current_version(shop, tmp_path):
    train = ["train", shop / "events.csv", "--store", tmp_path, "--model=item-knn", "--keep=1"]
    staging = tmp_path / ".staging"

    def run(kill_after):
        """Returns how long it went on after it began to publish."""
        stamp = stamp_of(staging)
        with start(*train) as trainer:
            while trainer.poll() is None and stamp_of(staging) in (None, stamp):
                pass
            began = time.monotonic()
            if kill_after is None:
                while staging.exists():
                    pass
                took = time.monotonic() - began
                assert trainer.wait() == 0
                return took
            time.sleep(kill_after)
            trainer.kill()

    publishing = run(None)
    rng = random.Random(1)
    kills = 200 if FULL_SIZE else 8
    current = json.loads((tmp_path / "pointers.json").read_text())["current"]
    interrupted = 0
    for kill in range(kills):
        run(2 * publishing * rng.random() if kill else 0)
        versions = [
            entry["version"]
            for entry in spare_json("models", "verify", "--store", tmp_path)["versions"]
        ]
        previous, current = current, json.loads((tmp_path / "pointers.json").read_text())["current"]
        assert current in (previous, versions[-1])
        interrupted += current == previous
    print(f"{interrupted} of {kills} kills came before the new version was current")
    assert interrupted > 0
    spare(*train)
    assert not staging.exists()


def stamp_of(path):
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


def test_two_trainers_at_once_both_publish(shop, tmp_path):
    train = ["train", shop / "events.csv", "--store", tmp_path, "--model=item-knn"]
    with ThreadPoolExecutor() as pool:
        versions = sorted(pool.map(lambda _: spare_json(*train)["version"], range(2)))
    assert [
        v["version"] for v in spare_json("models", "verify", "--store", tmp_path)["versions"]
    ] == versions


def test_a_version_with_any_file_damaged_is_never_served(shop, store):
    good = spare_json("models", "list", "--store", store)["current"]
    train = ["train", shop / "events.csv", "--items", shop / "items.csv", "--store", store]
    other = spare_json(*train, "--no-promote")["version"]
    failures = 'spare_model_reloads_total{result="failure"}'
    with serving(store) as server:
        for file in [path for path in (store / "versions" / other).rglob("*") if path.is_file()]:
            whole = file.read_bytes()
            middle = len(whole) // 2
            flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
            for damaged in [whole[:middle], flipped, None]:
                file.unlink() if damaged is None else file.write_bytes(damaged)
                before = server.metric(failures)
                point_to(store, other)
                wait_until(lambda before=before: server.metric(failures) > before)
                wait_until(lambda: server.metric("spare_model_up_to_date") == 0)
                assert server.call("recommend")["model_version"] == good
                point_to(store, good)
                wait_until(lambda: server.metric("spare_model_up_to_date") == 1)
            file.write_bytes(whole)
        point_to(store, other)
        server.await_version(other)


@pytest.mark.parametrize("room", [0, 100, 2000, 20_000])
def test_a_failed_write_leaves_the_previous_version_current(shop, tmp_path, room):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    train = ["train", shop / "events.csv", "--store", tmp_path, "--model", "item-knn"]
    previous = spare_json(*train)["version"]
    failed = subprocess.run(
        [PROGRAM, *train],
        preexec_fn=limit_file_size,
        env=ENVIRONMENT,
        capture_output=True,
        check=False,
    )
    assert failed.returncode == 1 and b"File too large" in failed.stderr
    verified = spare_json("models", "verify", "--store", tmp_path)["versions"]
    assert [entry["version"] for entry in verified] == [previous]

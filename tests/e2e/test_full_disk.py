"""On a small file system of the test's own, which is really full."""

import subprocess
from pathlib import Path

import pytest
from program import serving, spare, spare_json

NAMESPACE = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def disk(tmp_path):
    """The mount is in a namespace of its own, and is reached through the process that holds it."""
    (tmp_path / "disk").mkdir()
    script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && read -r end'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*NAMESPACE, "sh", "-c", script, tmp_path / "disk"], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine does not allow a private mount")
        yield Path(f"/proc/{holder.pid}/root{tmp_path}/disk")


def fill(disk):
    with open(disk / "filler", "ab", buffering=0) as file, pytest.raises(OSError, match="No space"):
        while True:
            file.write(bytes(4096))


def sell_out(server, item, status=200):
    server.call("update-items", status, items=[{"item_id": item, "available": False}])


@pytest.mark.parametrize("has_state", [True, False])
def test_a_rollback_and_a_restart_work_and_only_updates_fail(shop, disk, admin, has_state):
    store = disk / "store"
    train = ["train", shop / "events.csv", "--store", store, "--model=item-knn"]
    first, second = (spare_json(*train)["version"] for _ in range(2))
    if has_state:
        with serving(store, *admin) as server:
            sell_out(server, "1e5")
            fill(disk)
    fill(disk)

    assert spare_json("models", "rollback", "--store", store)["current"] == first
    with serving(store, *admin) as server:
        assert server.version == first and "updates will fail" in server.log()
        assert ("1e5" in server.recommend("007")) != has_state
        sell_out(server, "7", status=503)
        spare("models", "promote", second, "--store", store)
        server.await_version(second)

        (disk / "filler").unlink()
        sell_out(server, "7")
    with serving(store) as server:
        shown = server.recommend("007")
        assert "7" not in shown and ("1e5" in shown) != has_state

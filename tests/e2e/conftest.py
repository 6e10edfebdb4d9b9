"""Fixtures for tests that use the built program as its users do."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from program import ENVIRONMENT, TOKEN, spare, write_shop
from services import Storage, Valkey


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A folder with events.csv, later.csv, items.csv and a trained store."""
    folder = tmp_path_factory.mktemp("shop")
    write_shop(folder)
    spare(
        "train", folder / "events.csv", "--items", folder / "items.csv", "--store", folder / "store"
    )
    return folder


@pytest.fixture
def store(shop, tmp_path):
    """A copy of that store to change."""
    return shutil.copytree(shop / "store", tmp_path / "store")


@pytest.fixture
def admin(tmp_path):
    """The flags that give a server or a client the token."""
    (tmp_path / "token").write_text(TOKEN + "\n")
    return ["--admin-token-file", tmp_path / "token"]


@pytest.fixture
def data():
    """The real data sets. Once SPARE_DATA_DIR is set, a missing file is a failure."""
    if not os.environ.get("SPARE_DATA_DIR"):
        pytest.skip("SPARE_DATA_DIR is not set")
    return Path(os.environ["SPARE_DATA_DIR"])


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """Two authorities. The first signs servers through an intermediate one."""
    folder = tmp_path_factory.mktemp("keys")

    def issue(name, issuer=None):
        command = [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "ec",
            "-pkeyopt",
            "ec_paramgen_curve:P-256",
        ]
        command += ["-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        if issuer:
            command += ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    for names in [
        ["ca"],
        ["ca2"],
        ["middle", "ca"],
        ["server", "middle"],
        ["server2", "ca2"],
        ["client", "ca"],
        ["client2", "ca2"],
    ]:
        issue(*names)
    with open(folder / "server.pem", "a") as chain:
        chain.write((folder / "middle.pem").read_text())
    return folder


@pytest.fixture
def valkey(tmp_path):
    with Valkey(tmp_path / "valkey") as server:
        yield server


@pytest.fixture(scope="session")
def running_storage(tmp_path_factory):
    with Storage(tmp_path_factory.mktemp("storage")) as server:
        yield server


@pytest.fixture
def storage(running_storage, tmp_path, monkeypatch):
    """Object storage with the bucket `shop`, which the program is set up to reach."""
    for name, value in (running_storage.variables | {"XDG_CACHE_HOME": tmp_path / "cache"}).items():
        monkeypatch.setitem(ENVIRONMENT, name, str(value))
    return running_storage

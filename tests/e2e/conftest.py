"""Fixtures for tests that use the built program as its users do."""

import os
import shutil
from pathlib import Path

import pytest
from program import TOKEN, spare, write_shop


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

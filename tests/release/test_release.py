"""Installs spare as its users do, outside the checkout. `./run test-release` runs this."""

import os
import shutil
import subprocess
from pathlib import Path

import program
import pytest
from program import serving, spare_json, write_shop

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=["package", "clone"])
def installed(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    prefix = folder / "prefix"
    if request.param == "package":
        channels = ["-c", (ROOT / "build/channel").as_uri(), "-c", "conda-forge"]
        subprocess.run(
            [os.environ["PACKAGE_MANAGER"], "create", "-qy", "-p", prefix, *channels, "spare"],
            check=True,
        )
    else:
        subprocess.run(["git", "clone", "-q", ROOT.as_uri(), folder / "clone"], check=True)
        subprocess.run([folder / "clone/run", "install", prefix], check=True)
        shutil.rmtree(folder / "clone")
    program.PROGRAM = str(prefix / "bin/spare")
    program.ENVIRONMENT["PATH"] = "/usr/bin:/bin"
    return prefix


def train_and_serve(log, test, store):
    spare_json("train", log, "--store", store)
    with serving(store) as server:
        return spare_json("eval", test, "--server", server.listen)["hit_rate"]["20"]


def test_it_has_its_files_and_serves_a_generated_log(installed, tmp_path):
    for path in ["spare/proto/spare/v1/catalog.proto", "bash-completion/completions/spare"]:
        assert (installed / "share" / path).stat().st_size > 0
    assert "unknown" not in program.spare("--version")[0]
    write_shop(tmp_path)
    assert (
        train_and_serve(tmp_path / "events.csv", tmp_path / "later.csv", tmp_path / "store") > 0.95
    )


@pytest.mark.skipif(not os.environ.get("SPARE_DATA_DIR"), reason="SPARE_DATA_DIR is not set")
def test_it_serves_a_real_log(installed, tmp_path):
    logs = Path(os.environ["SPARE_DATA_DIR"]) / "logs/yoochoose-100k"
    assert train_and_serve(logs / "train.txt", logs / "test.txt", tmp_path) > 0.7

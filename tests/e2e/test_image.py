"""The image's steps, run into an empty folder, and the other ways to install."""

import configparser
import json
import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
import yaml
from program import ENVIRONMENT, PROGRAM, grpcurl, session, wait_until
from services import HOST, ROOT, fetch, free_port, run, tool


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image") / "root"
    subprocess.run([ROOT / "docker/make_root.sh", folder], check=True)
    yield folder
    shutil.rmtree(folder)


def container(image, *mounts):
    """The command that runs the entry point as the Dockerfile says, on a read-only root."""
    lines = (ROOT / "docker/Dockerfile").read_text().rpartition("FROM")[2].splitlines()
    steps = [line.split(" ", 1) for line in lines if line[:1].isupper()]
    user, group = dict(steps)["USER"].split(":")
    command = [
        tool("bwrap"),
        "--ro-bind",
        image,
        "/",
        "--dev",
        "/dev",
        "--ro-bind",
        "/proc",
        "/proc",
    ]
    command += [
        "--tmpfs",
        "/tmp",
        "--unshare-user",
        "--uid",
        user,
        "--gid",
        group,
        "--cap-drop",
        "ALL",
    ]
    command += ["--clearenv", "--die-with-parent", *mounts]
    for pair in " ".join(rest for step, rest in steps if step == "ENV").split():
        command += ["--setenv", *pair.split("=")]
    return [*map(str, command), *json.loads(dict(steps)["ENTRYPOINT"])]


def test_as_the_first_process_a_trainer_stops_when_told(image, shop):
    mounts = ["--ro-bind", shop, "/store", "--unshare-pid", "--as-pid-1"]
    command = [*container(image, *mounts), "train", "/store/events.csv", "--store=/tmp/models"]
    with subprocess.Popen([*command, "--set=epochs=50"], stderr=subprocess.PIPE) as outer:
        outer.stderr.readline()
        child = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text()
        os.kill(int(child), signal.SIGTERM)
        outer.communicate()
    assert outer.returncode == 128 + signal.SIGTERM


def test_it_holds_one_program_which_trains_on_a_bucket(image, shop, storage, tmp_path):
    assert [path.name for path in image.rglob("bin/*")] == ["spare"]
    mounts = ["--ro-bind", shop, "/store", "--tmpfs", "/cache"]
    for pair in (
        storage.variables | {"AWS_EC2_METADATA_DISABLED": "true", "SPARE_THREADS": "1"}
    ).items():
        mounts += ["--setenv", *pair]
    program = container(image, *mounts)
    subprocess.run([*program, "train", "/store/events.csv", "--store=s3://shop/image"], check=True)
    reply = subprocess.check_output(
        [*program, "recommend", "007", "--store=s3://shop/image", "--json"]
    )
    assert json.loads(reply)["items"][0]["item_id"] == "1e5"


def test_the_compose_files_shop_runs_in_it(image):
    services = yaml.safe_load(run("docker-compose", "-f", ROOT / "docker/compose.yml", "config"))[
        "services"
    ]
    for service in services.values():
        assert all(Path(volume["source"]).exists() for volume in service.get("volumes", []))
    command = " ".join(services["spare"]["command"])
    addresses = {port: f"{HOST}:{free_port()}" for port in [50051, 8080, 9464]}
    for port, address in addresses.items():
        command = command.replace(f"0.0.0.0:{port}", address)
    assert "0.0.0.0" not in command
    with subprocess.Popen(
        [*container(image), *command.split(), "--threads=1"], stdout=subprocess.PIPE
    ) as demo:
        try:
            assert any(line.startswith(b"Serving until") for line in demo.stdout)
            assert b"<html" in fetch(f"http://{addresses[8080]}/")
            assert b"spare_model_info" in fetch(f"http://{addresses[9464]}/metrics")
        finally:
            demo.kill()


def test_the_systemd_units_train_and_serve(shop, tmp_path):
    def start(name):
        unit = configparser.ConfigParser(interpolation=None)
        unit.read_string(
            (ROOT / "deploy/systemd" / name).read_text().replace("/var/", f"{tmp_path}/")
        )
        service = unit["Service"]
        (tmp_path / "lib" / service["StateDirectory"]).mkdir(parents=True, exist_ok=True)
        variables = dict(pair.split("=") for pair in service["Environment"].split())
        variables |= {"SPARE_LISTEN": address, "SPARE_METRICS": f"{HOST}:0"}
        arguments = shlex.split(service["ExecStart"].replace("$LOGS", str(shop / "events.csv")))
        return subprocess.Popen([PROGRAM, *arguments[1:]], env=ENVIRONMENT | variables)

    address = f"{HOST}:{free_port()}"
    with start("spare.service") as server:
        try:
            assert start("spare-train.service").wait() == 0
            request = {"session": session("007"), "k": 1}
            wait_until(
                lambda: "1e5" in grpcurl(address, "spare.v1.Recommender/Recommend", request).stdout
            )
        finally:
            server.terminate()

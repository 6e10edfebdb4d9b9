"""Real servers on loopback, from tests/environment.yml."""

import contextlib
import json
import os
import random
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

from program import ENVIRONMENT, wait_until

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # For this process's own S3 client.
import pyarrow.fs  # noqa: E402

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/spare"
HOST = "127.0.0.1"
taken = set()


def tool(name):
    return str(Path(os.environ["SPARE_TEST_TOOLS"]) / "bin" / name)


def run(name, *arguments, code=0, **options):
    """Returns what a tool printed, having checked the exit code."""
    command = [tool(name), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout if code == 0 else done.stderr


def free_port():
    """Below the ports that the system hands out, so that it is still free after a restart."""
    while True:
        port = random.SystemRandom().randrange(10000, 32000)
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind((HOST, port))
            if port not in taken:
                taken.add(port)
                return port


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read()


class Service:
    """A subclass sets `command` and `port`."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.port = free_port()

    def is_ready(self):
        socket.create_connection((HOST, self.port)).close()
        return True

    def start(self):
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=ENVIRONMENT,
            )

        def ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()[-3000:]
            with contextlib.suppress(OSError):
                return self.is_ready()

        try:
            wait_until(ready)
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.kill()


class Valkey(Service):
    """Set as docs/items.md says."""

    def __init__(self, folder, *flags):
        super().__init__(folder)
        self.url = f"redis://{HOST}:{self.port}"
        self.command = [tool("valkey-server"), "--bind", HOST, "--port", self.port]
        self.command += ["--appendonly", "yes", "--appendfsync", "always", *flags]

    def cli(self, *words):
        return run("valkey-cli", "-h", HOST, "-p", self.port, *words)


class Storage(Service):
    """SeaweedFS, for its S3 interface."""

    def __init__(self, folder):
        super().__init__(folder)
        key = {"accessKey": "tester", "secretKey": "not-a-secret"}
        identity = {"name": "tester", "credentials": [key], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": key["accessKey"],
            "AWS_SECRET_ACCESS_KEY": key["secretKey"],
        }
        self.files = pyarrow.fs.S3FileSystem(
            access_key=key["accessKey"],
            secret_key=key["secretKey"],
            region="us-east-1",
            endpoint_override=self.variables["AWS_ENDPOINT_URL"],
            allow_bucket_creation=True,
        )
        ports = ["master.port", "volume.port", "filer.port"]
        ports += [f"{name}.grpc" for name in [*ports, "s3.port"]]
        self.command = [tool("weed"), "server", *(f"-{name}={free_port()}" for name in ports)]
        self.command += f"""-dir=. -ip={HOST} -ip.bind={HOST} -s3 -s3.port={self.port}
            -s3.config=s3.json -s3.port.iceberg=0 -master.telemetry=false
            -master.volumeSizeLimitMB=64 -volume.max=100 -volume.preStopSeconds=0""".split()

    def is_ready(self):
        super().is_ready()
        self.files.create_dir("shop")
        self.write("shop/probe", b"x" * 4096)
        return self.read("shop/probe")

    def write(self, path, content):
        with self.files.open_output_stream(path, compression=None) as stream:
            stream.write(content)

    def lines(self, folder):
        """Of all the objects below it."""
        below = pyarrow.fs.FileSelector(folder, recursive=True, allow_not_found=True)
        files = [info.path for info in self.files.get_file_info(below) if info.is_file]
        return [line for file in files for line in self.read(file).splitlines()]

    def read(self, path):
        with self.files.open_input_file(path) as stream:
            return stream.read()

    def list(self, path):
        found = self.files.get_file_info(pyarrow.fs.FileSelector(path, True, True))
        return sorted(info.path for info in found if info.is_file)


class Prometheus(Service):
    def __init__(self, folder, targets):
        super().__init__(folder)
        config = {
            "global": {"scrape_interval": "1s"},
            "rule_files": [str(CHART / "monitoring/alerts.yml")],
            "scrape_configs": [{"job_name": "spare", "static_configs": [{"targets": targets}]}],
        }
        (folder / "prometheus.yml").write_text(json.dumps(config))
        self.command = [tool("prometheus"), f"--web.listen-address={HOST}:{self.port}"]

    def is_ready(self):
        return fetch(f"http://{HOST}:{self.port}/-/ready")

    def query(self, expression):
        """The values that are numbers."""
        url = f"http://{HOST}:{self.port}/api/v1/query?query={urllib.parse.quote(expression)}"
        values = [series["value"][1] for series in json.loads(fetch(url))["data"]["result"]]
        return [float(value) for value in values if value != "NaN"]

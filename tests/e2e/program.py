"""Runs the program under test."""

import contextlib
import csv
import http.client
import json
import os
import random
import subprocess
import tempfile
import time

PROGRAM = os.environ["PROGRAM_UNDER_TEST"]
ENVIRONMENT = {k: v for k, v in os.environ.items() if not k.startswith(("SPARE_", "OTEL_", "AWS_"))}
ENVIRONMENT["no_proxy"] = "127.0.0.1,localhost"
ENVIRONMENT["AWS_EC2_METADATA_DISABLED"] = "true"
ENVIRONMENT["SPARE_THREADS"] = "1"  # Several tests run at once.
TOKEN = "s3cret-t0ken"
FULL_SIZE = "FULL_SIZE" in os.environ  # As `./run bench faults` sets it.

# Ids that a careless reader, shell, page or spreadsheet would change.
AWKWARD_IDS = ["007", "7", "1e5", "NA", "Äpfel", "9223372036854775809", "=1+1", "[a,b]", "<b>"]
IDS = AWKWARD_IDS + [f"item {i}" for i in range(111)]


def start(*arguments, env=None, stderr=subprocess.PIPE, under=()):
    return subprocess.Popen(
        [*under, PROGRAM, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=stderr,
        encoding="utf-8",
        env=ENVIRONMENT | (env or {}),
    )


def spare(*arguments, code=0, env=None):
    """Returns standard output and standard error, having checked the exit code."""
    process = start(*arguments, env=env)
    out, err = process.communicate()
    assert process.returncode == code, err
    return out, err


def spare_json(*arguments, **options):
    return json.loads(spare(*arguments, "--json", **options)[0])


class Server:
    """A running server. Its standard error goes to a file, so that it can never fill a pipe."""

    def __init__(self, store, *flags, poll_seconds=0.02, under=()):
        free = "127.0.0.1:0"
        self.errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        flags = [
            "--listen",
            free,
            "--metrics",
            free,
            "--http",
            free,
            "--poll-seconds",
            poll_seconds,
            *flags,
        ]
        self.process = start(
            "serve", "--store", store, "--json", *flags, stderr=self.errors, under=under
        )
        ready = self.process.stdout.readline()
        assert ready, self.log()
        vars(self).update(json.loads(ready))

    def log(self):
        return os.pread(self.errors.fileno(), 1 << 24, 0).decode()

    def request(self, path, body=None, headers=None, address=None):
        """Returns the HTTP status and the reply's text."""
        with contextlib.closing(http.client.HTTPConnection(address or self.http)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers or {})
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    def call(self, name, status=200, token=TOKEN, **request):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        got, text = self.request(f"/v1/{name}", json.dumps(request), headers)
        assert got == status, text
        return json.loads(text)

    def recommend(self, *viewed, **request):
        reply = self.call("recommend", session=session(*viewed), **request)
        return [item["item_id"] for item in reply["items"]]

    def metric(self, series):
        lines = self.request("/metrics", address=self.metrics)[1].splitlines()
        return next((float(n.split()[-1]) for n in lines if n.startswith(series + " ")), None)

    def await_version(self, version):
        wait_until(lambda: version in self.request("/v1/get-model", "{}")[1].split(",")[0])


def session(*viewed):
    return {"events": [{"item_id": item} for item in viewed]}


def wait_until(holds):
    """The limit only turns a hang into a failure."""
    limit = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < limit
        time.sleep(0.01)


@contextlib.contextmanager
def serving(store, *flags, **options):
    """Expects a clean exit on SIGTERM."""
    server = Server(store, *flags, **options)
    with server.process:
        try:
            yield server
        finally:
            server.process.terminate()
        assert server.process.wait(timeout=60) == 0, server.log()


def grpcurl(address, method, request=None, flags=("-plaintext",)):
    data = [] if request is None else ["-d", json.dumps(request)]
    command = ["grpcurl", *map(str, flags), *data, address, method]
    return subprocess.run(command, capture_output=True, text=True, check=False, env=ENVIRONMENT)


def write_shop(folder):
    """Shoppers who mostly step to the next item but one, or back."""
    rng = random.Random(1)
    for name, sessions in [("events.csv", range(1200)), ("later.csv", range(1200, 1400))]:
        with open(folder / name, "w", newline="", encoding="utf-8") as file:
            rows = csv.writer(file)
            rows.writerow(["session_id", "item_id", "timestamp"])
            for visit in sessions:
                at = rng.randrange(len(IDS))
                for step in range(rng.randint(2, 7)):
                    rows.writerow([visit, IDS[at], 1_700_000_000 + 100 * visit + step])
                    at = (at + rng.choice([2, 2, 2, 1, -2, 3])) % len(IDS)
    with open(folder / "items.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [["id", "Name", "tags"]]
            + [[i, f"Product {i}\x1b[0m", f"a{n % 2}|b{n // 10}"] for n, i in enumerate(IDS)]
        )

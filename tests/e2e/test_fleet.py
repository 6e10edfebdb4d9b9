"""Three replicas on one bucket and one Valkey, under load, watched by Prometheus."""

import contextlib
import functools
import http.client
import http.server
import itertools
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from program import ENVIRONMENT, IDS, TOKEN, Server, grpcurl, session, spare_json, wait_until
from services import CHART, HOST, Prometheus

STORE = "s3://shop/fleet"
EVENTS = "s3://shop/fleet-events"
SHOWN = "s3://shop/fleet-shown"


class Fleet(contextlib.ExitStack):
    def __init__(self, flags, folder):
        super().__init__()
        self.flags, self.folder = flags, folder
        self.live = []
        self.sending = [threading.Lock() for _ in range(2)]
        self.stopping = threading.Event()
        self.answered = 0
        self.acknowledged = {}
        self.before_snapshot = set()
        self.recorded = []

    def add(self, name):
        ENVIRONMENT["XDG_CACHE_HOME"] = str(self.folder / name)
        server = Server(STORE, *self.flags, poll_seconds=0.2)
        ENVIRONMENT["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.enter_context(server.process)
        self.callback(server.process.kill)
        self.callback(lambda: print(name, server.log()))
        self.live.append(server)

    def kill_one(self):
        """A shopper's call to it might fail, and so none is in flight. An update may well be."""
        with self.sending[0], self.sending[1]:
            server = self.live.pop()
        server.process.kill()

    def shop(self, lane):
        for n in itertools.takewhile(lambda _: not self.stopping.is_set(), itertools.count()):
            with self.sending[lane]:
                server = self.live[n % len(self.live)]
                if lane == 0:
                    assert (
                        len(
                            server.recommend(
                                IDS[n % len(IDS)], "unknown", placement="home", routing_key=str(n)
                            )
                        )
                        == 20
                    )
                else:
                    reply = grpcurl(
                        server.listen, "spare.v1.Recommender/Recommend", {"session": session("7")}
                    )
                    assert reply.returncode == 0, reply.stderr
                self.answered += 1
            time.sleep(0.2 if lane else 0.005)

    def feed(self):
        """Each update has an item of its own, so a later one cannot hide its loss."""
        for n in itertools.takewhile(lambda _: not self.stopping.is_set(), itertools.count()):
            change = {"item_id": f"new {n}", "available": n % 2 == 0, "attributes": {"tags": "a1"}}
            servers = list(self.live)
            body, headers = json.dumps({"items": [change]}), {"Authorization": f"Bearer {TOKEN}"}
            with contextlib.suppress(OSError, http.client.HTTPException):
                status, text = servers[n % len(servers)].request("/v1/update-items", body, headers)
                assert status == 200 or (status == 503 and "the item state at" in text), text
                if status == 200:
                    self.acknowledged[change["item_id"]] = change["available"]
            time.sleep(0.03)

    def record(self):
        for n in itertools.takewhile(lambda _: not self.stopping.is_set(), itertools.count()):
            events = [{"item_id": IDS[(n + step) % len(IDS)]} for step in [0, 2, 4]]
            servers = list(self.live)
            with contextlib.suppress(OSError, http.client.HTTPException):
                reply = servers[n % len(servers)].call("record", session_id=str(n), events=events)
                self.recorded += reply["event_ids"]
            time.sleep(0.02)

    def await_version(self, version):
        for server in self.live:
            server.await_version(version)

    def await_traffic(self, updates=10):
        answered, acknowledged = self.answered + 50, len(self.acknowledged) + updates
        wait_until(lambda: self.answered >= answered and len(self.acknowledged) >= acknowledged)


@contextlib.contextmanager
def text_file_collector(file):
    class Handler(http.server.BaseHTTPRequestHandler):
        def log_message(self, *parts):
            pass

        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(file.read_bytes())

    with http.server.HTTPServer((HOST, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{HOST}:{server.server_port}"
        server.shutdown()


def disturb(fleet, train, storage, valkey):
    """Returns the version that is current at the end."""
    first = fleet.live[0].version
    fleet.await_traffic()
    fleet.await_version(train("--seed=2"))
    fleet.await_traffic()
    lines = storage.read("shop/items.csv").splitlines(keepends=True)
    storage.write("shop/items.csv", b"".join(n for n in lines if not n.startswith(b"007,")))
    name = spare_json("items", "s3://shop/items.csv", "--store", STORE)["catalog"]
    wait_until(lambda: all(server.call("get-model")["catalog"] == name for server in fleet.live))
    fleet.before_snapshot = set(fleet.acknowledged)
    spare_json("models", "rollback", "--store", STORE)
    fleet.await_version(first)
    fleet.live[0].call("update-items", items=[{"item_id": "NA", "available": False}])
    fleet.kill_one()
    fleet.await_traffic()

    valkey.kill()
    fleet.await_traffic(updates=0)
    valkey.start()
    fleet.await_traffic()

    storage.kill()
    fleet.add("third")  # The killed one comes back, from its copies.
    assert fleet.live[-1].version == first
    assert not any({"007", "=1+1"} & set(server.recommend(k=1000)) for server in fleet.live)
    wait_until(lambda: all(server.metric("spare_model_up_to_date") == 0 for server in fleet.live))
    fleet.await_traffic()
    storage.start()
    last = train("--seed=3")
    spare_json("models", "promote", last, "--store", STORE)
    fleet.await_version(last)
    fleet.await_traffic()
    return last


def check_logs(fleet, storage, folder):
    """One replica was killed and restarted. Now another stops, and two are left to upload."""
    fleet.live[0].process.terminate()
    assert fleet.live[0].process.wait() == 0

    def logged():
        return Counter(json.loads(line)["event_id"] for line in storage.lines(EVENTS[5:]))

    wait_until(lambda: time.sleep(0.5) or logged().keys() >= set(fleet.recorded))
    assert set(logged().values()) == {1}
    trained = spare_json("train", EVENTS, "--store", folder / "learned")
    shown = spare_json("models", "show", trained["version"], "--store", folder / "learned")
    assert shown["training"]["events"] == logged().total() >= len(fleet.recorded) > 300
    (experiment,) = spare_json("report", EVENTS, "--shown-log", SHOWN)["experiments"]
    assert all(arm["visitors"] > 50 for arm in experiment["arms"])


def test_nothing_fails_nothing_is_lost_and_all_agree(shop, storage, valkey, admin, tmp_path):
    for name in ["events.csv", "items.csv"]:
        storage.write(f"shop/{name}", (shop / name).read_bytes())
    command = ["train", "s3://shop/events.csv", "--items=s3://shop/items.csv", "--store", STORE]

    def train(*flags):
        return spare_json(*command, "--metrics-file", tmp_path / "train.prom", *flags)["version"]

    train()
    arms = [{"name": "a", "share": 50}, {"name": "b", "share": 50}]
    file = {
        "blocked_item_ids": ["=1+1"],
        "placements": [{"name": "home", "experiment": {"name": "e", "arms": arms}}],
    }
    (tmp_path / "placements.json").write_text(json.dumps(file))
    spare_json("placements", "set", tmp_path / "placements.json", "--store", STORE)
    logs = ["--event-log", EVENTS, "--events-token-file", admin[1], "--shown-log", SHOWN]
    with (
        Fleet([*admin, *logs, "--state", valkey.url], tmp_path) as fleet,
        ThreadPoolExecutor() as pool,
    ):
        for name in ["first", "second", "third"]:
            fleet.add(name)
        targets = [server.metrics for server in fleet.live]
        targets.append(fleet.enter_context(text_file_collector(tmp_path / "train.prom")))
        prometheus = fleet.enter_context(Prometheus(tmp_path / "prometheus", targets))
        jobs = [
            pool.submit(job)
            for job in [
                fleet.feed,
                fleet.record,
                *(functools.partial(fleet.shop, n) for n in [0, 1]),
            ]
        ]
        try:
            last = disturb(fleet, train, storage, valkey)
        finally:
            fleet.stopping.set()
            for job in jobs:
                job.result()

        def views():
            return [server.call("list-items") for server in fleet.live]

        wait_until(lambda: all(view == views()[0] for view in views()))
        for server in fleet.live:
            assert server.call("get-model")["version"] == last
            assert "NA" not in server.recommend(k=1000)
            for item, available in fleet.acknowledged.items():
                shown = server.call("get-item", item_id=item)
                assert shown["attributes"] == {"tags": "a1"}
                # A newer snapshot unlists the items that it lacks.
                may_be_unlisted = item in fleet.before_snapshot and not shown["available"]
                assert shown["available"] == available or may_be_unlisted
            assert "lost updates" not in server.log()

        panels = json.loads((CHART / "monitoring/dashboard.json").read_text())["panels"]
        for target in (target for panel in panels for target in panel["targets"]):
            query = target["expr"].replace("$job", "spare").replace("$__rate_interval", "5m")
            assert prometheus.query(query), query

        check_logs(fleet, storage, tmp_path)

"""The gate, rollouts, draining, logs, traces and the trainer's metrics."""

import contextlib
import http.server
import json
import os
import resource
import threading

import pytest
from program import Server, grpcurl, serving, session, spare, spare_json, wait_until


@contextlib.contextmanager
def collector():
    """Yields a URL, and the paths and bodies that are sent to it."""
    received = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.path, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        do_PUT = do_POST

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", received
        server.shutdown()


@pytest.fixture
def train(shop, store):
    return ["train", shop / "events.csv", "--items", shop / "items.csv", "--store", store]


def health(server):
    reply = grpcurl(server.listen, "grpc.health.v1.Health/Check")
    return json.loads(reply.stdout)["status"], server.request("/readyz")[0]


def test_a_refused_version_is_kept_and_reported_with_exit_code_3(shop, store, tmp_path):
    before = spare_json("models", "list", "--store", store)["current"]
    with collector() as (url, received):
        flags = ["--store", store, "--metrics-file", tmp_path / "m.prom", "--pushgateway", url]
        out, err = spare("train", shop / "later.csv", *flags, "--json", code=3)
    assert "the quality gate refused" in err and "events, where" in err
    listing = spare_json("models", "list", "--store", store)
    assert listing["current"] == before and listing["versions"][1]["refused"]
    assert json.loads(out)["result"] == "refused"
    metrics = (tmp_path / "m.prom").read_bytes()
    assert b'spare_training_result{result="refused"} 1\n' in metrics
    assert received == [("/metrics/job/spare-train", metrics)]

    spare("train", tmp_path / "absent.csv", *flags[:4], code=2)
    assert 'spare_training_result{result="failed"} 1\n' in (tmp_path / "m.prom").read_text()
    assert (
        spare_json("train", shop / "later.csv", "--store", store, "--force")["result"] == "current"
    )


def test_a_rollback_holds_and_old_versions_are_pruned(store, train):
    quick = [*train, "--model=item-knn", "--force", "--keep=1"]
    versions = [spare_json(*quick)["version"] for _ in range(2)]
    assert spare_json("models", "rollback", "--store", store)["current"] == versions[0]
    out, err = spare(*quick, "--json")
    held = json.loads(out)["version"]
    assert f"held after a rollback; `spare models promote {held}`" in err
    listing = spare_json("models", "list", "--store", store)
    assert [entry["version"] for entry in listing["versions"]] == [versions[0], held]
    spare("models", "promote", held, "--store", store)
    assert spare_json(*quick)["result"] == "current"


def test_a_canary_has_its_own_metrics_until_it_is_promoted(shop, store, train):
    canary = spare_json(*train, "--model=item-knn", "--no-promote")["version"]
    with serving(store) as server:
        spare("models", "canary", canary, "--percent=50", "--store", store)
        wait_until(
            lambda: (
                server.metric(
                    f'spare_canary_percent{{device="cpu",model="item-knn",version="{canary}"}}'
                )
                == 50
            )
        )
        requests = [{"session": session("7"), "routing_key": str(i)} for i in range(100)]
        results = server.call("batch-recommend", requests=requests)["results"]
        share = sum(result["response"]["model_version"] == canary for result in results)
        series = 'spare_version_sessions_total{{result="answered",version="{}"}}'.format
        assert (
            20
            < share
            == server.metric(series(canary))
            == 100 - server.metric(series(server.version))
        )
        assert spare_json("eval", shop / "later.csv", "--server", server.listen)["model"] == "spare"

        spare("models", "promote", canary, "--store", store)
        wait_until(lambda: server.metric(series(server.version)) is None)
        assert server.call("get-model")["canary_version"] == ""


def test_a_server_waits_on_an_empty_store_and_drains_on_sigterm(shop, tmp_path):
    server = Server(tmp_path, "--drain-seconds=3600")
    with server.process, contextlib.ExitStack() as stack:
        stack.callback(server.process.kill)
        assert health(server) == ("NOT_SERVING", 503)
        server.call("recommend", 503)
        spare("train", shop / "events.csv", "--store", tmp_path, "--model=item-knn")
        wait_until(lambda: health(server) == ("SERVING", 200))
        server.process.terminate()
        wait_until(lambda: health(server) == ("NOT_SERVING", 503))
        assert len(server.recommend("7")) == 20


def test_logs_and_traces_hold_what_was_shown_and_no_session(store, tmp_path):
    shown = tmp_path / "shown.jsonl"
    trace, parent = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
    with collector() as (url, received):
        flags = [
            "--shown-log",
            shown,
            "--log-format=json",
            "--otlp-endpoint",
            url,
            "--trace-share=0",
        ]
        with serving(store, *flags) as server:
            request = {"session": session("private\n", "7"), "k": 1000}
            header = {"traceparent": f"00-{trace}-{parent}-01"}
            traced = json.loads(server.request("/v1/recommend", json.dumps(request), header)[1])
            untraced = server.call("recommend", **request)
            flags = ["-plaintext", "-H", f"traceparent: 00-{trace[::-1]}-{parent}-01"]
            grpcurl(server.listen, "spare.v1.Recommender/Rank", {"item_ids": ["7"]}, flags)
    entries = [json.loads(line) for line in shown.read_text().splitlines()]
    assert [entry["request_id"] for entry in entries[:2]] == [
        traced["request_id"],
        untraced["request_id"],
    ]
    assert entries[0]["items"] == [item["item_id"] for item in traced["items"]]
    assert (entries[2]["items"], entries[2]["model_version"]) == (["7"], server.version)
    assert [json.loads(line)["level"] for line in server.log().splitlines()] == ["info", "info"]

    assert {path for path, _ in received} == {"/v1/traces"}
    spans = b"".join(body for _, body in received)
    for part in [trace, trace[::-1], parent]:
        assert bytes.fromhex(part) in spans
    assert traced["request_id"].encode() in spans and untraced["request_id"].encode() not in spans
    assert b"private" not in spans + shown.read_bytes() + server.log().encode()


def test_a_log_that_cannot_be_written_costs_no_request(store, tmp_path):
    shown = tmp_path / "shown"
    with serving(store, "--shown-log", shown, "--log-sessions") as server:
        server.recommend("7")
        wait_until(lambda: shown.stat().st_size)
        assert json.loads(shown.read_text())["session"] == ["7"]
        shown.unlink()
        os.mkfifo(shown)  # Nobody reads it.
        assert len(server.recommend("7")) == 20
        wait_until(lambda: server.metric("spare_shown_log_dropped_total") == 1)


def test_a_server_may_open_as_many_files_as_the_hard_limit_allows(store):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard))
    try:
        with serving(store) as server:
            assert resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE) == (hard, hard)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))

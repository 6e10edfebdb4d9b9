import json

import pytest
from program import grpcurl, serving, spare, spare_json


@pytest.fixture(scope="module")
def server(shop):
    with serving(shop / "store") as addresses:
        yield addresses


def test_grpcurl_finds_the_services_and_gets_replies(server):
    address = server.listen
    assert "spare.v1.Recommender" in grpcurl(address, "list").stdout
    for service in ["", "spare.v1.Recommender"]:
        health = grpcurl(address, "grpc.health.v1.Health/Check", {"service": service})
        assert json.loads(health.stdout) == {"status": "SERVING"}

    request = {"session": {"events": [{"item_id": "007"}]}, "k": 1, "return_attributes": ["name"]}
    reply = json.loads(grpcurl(address, "spare.v1.Recommender/Recommend", request).stdout)
    assert reply["model_version"] == server.version
    assert [(item["item_id"], item["source"]) for item in reply["items"]] == [
        ("1e5", "SOURCE_MODEL")
    ]
    assert reply["items"][0]["attributes"]["name"].startswith("Product 1e5")

    refused = grpcurl(address, "spare.v1.Recommender/Recommend", {"k": 1001}).stderr
    assert "InvalidArgument" in refused and "k is 1001" in refused


def test_eval_agrees_between_the_store_and_the_server(shop, server):
    stored = spare_json("eval", shop / "later.csv", "--store", shop / "store")
    served = spare_json("eval", shop / "later.csv", "--server", server.listen)
    assert stored["model_version"] == served["model_version"]
    for one, other in [(stored, served), (stored["discovery"], served["discovery"])]:
        assert one["examples"] == other["examples"] > 500
        for metric in ["hit_rate", "mrr", "ndcg"]:
            assert one[metric] == pytest.approx(other[metric], abs=0.002)


def test_a_port_in_use_gets_one_message(shop, server):
    arguments = [
        "--store",
        shop / "store",
        "--listen",
        server.listen,
        "--metrics",
        "127.0.0.1:0",
    ]
    err = spare("serve", *arguments, code=1)[1]
    assert f"cannot listen on {server.listen}" in err and err.count("\n") == 1


def test_a_server_that_has_stopped_is_named(shop):
    with serving(shop / "store") as stopped:
        pass
    assert stopped.listen in spare("recommend", "--server", stopped.listen, code=1)[1]


def test_load_reports_what_the_server_counted(shop, server):
    series = 'spare_requests_total{code="OK",method="Recommend"}'
    before = server.metric(series)
    flags = ["--server", server.listen, "--rate=200", "--seconds=1", "--deadline-ms=60000"]
    result = spare_json("load", shop / "later.csv", *flags)
    assert (result["requests"], result["errors"]) == (200, {})
    assert server.metric(series) - before == 201  # One connects.
    assert 0 < result["latency_ms"]["p50"] <= result["latency_ms"]["p99.9"]
    assert result["server_cpu_us"] > 0
    assert "'colour'" in spare("load", shop / "later.csv", *flags, "--cap=colour=1", code=2)[1]

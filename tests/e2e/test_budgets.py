"""No call ends or starves the server. `./run bench limits` has the times and the memory."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from program import FULL_SIZE, IDS, TOKEN, serving, session, wait_until
from wire import Grpc, Http, connected

INVALID = 3
NEW = [f"new {n}" for n in range(1000)]
both = pytest.mark.parametrize("transport", [Grpc, Http])


@pytest.fixture(scope="module")
def server(shop, tmp_path_factory):
    """It has a thousand further products, each with a long text."""
    folder = tmp_path_factory.mktemp("budgets")
    (folder / "token").write_text(TOKEN)
    flags = ["--admin-token-file", folder / "token", "--state", folder / "state"]
    with serving(shop / "store", *flags) as running:
        for text, name in [("x" * 2300, "text"), ("<" * 20000, "markup")]:
            attributes = {"tags": "a1", name: text}
            for half in [NEW[:500], NEW[500:]]:
                items = [{"item_id": i, "attributes": attributes} for i in half]
                running.call("update-items", items=items)
        yield running


def peak_mb(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1000


@both
def test_a_reply_past_the_limit_is_refused_and_one_within_it_is_whole(server, transport):
    request = {"session": session("7"), "k": 1000, "return_attributes": ["text"]}
    with connected(transport, server) as client:
        code, message = client.call("BatchRecommend", requests=[request] * 1000)
        assert code == INVALID and "limit of 64 MiB" in message

        code, body = client.call("BatchRecommend", requests=[request] * 25 + [{"k": -1}])
        *replies, last = client.decode("BatchRecommend", body)["results"]
        assert [len(reply["response"]["items"]) for reply in replies] == [1000] * 25
        assert replies[-1]["response"]["items"][-1]["attributes"] == {"text": "x" * 2300}
        assert last["error"]["code"] == INVALID

        names = ["markup", "Markup", "MARKUP", "markUP"]
        code, message = client.call("Rank", item_ids=NEW, return_attributes=names)
        assert code == INVALID and "limit of 64 MiB" in message


def test_escapes_cannot_take_a_json_reply_past_its_own_limit(server):
    reply = server.call("rank", 400, item_ids=NEW, return_attributes=["markup", "Markup"])
    assert "160 MiB as JSON" in reply["message"]


@pytest.mark.parametrize(
    ("transport", "body", "cause"),
    [
        (Grpc, b"\x0a\x00" * (28 << 20), "far past their limit"),
        (Grpc, b"\x70\x00" * (28 << 20), "strings and messages"),
        (
            Grpc,
            Grpc.encode(
                None, "BatchRecommend", {"requests": [{"session": {"events": [{}] * 10000}}]}
            )
            * 1000,
            "strings and messages",
        ),
        (Http, b'{"requests":[' + b"{}," * (18 << 20) + b"{}]}", "far past their limit"),
        (
            Http,
            b"{'requests':[{'return_attributes':[" + b"''," * (18 << 20),
            "strings and messages",
        ),
    ],
    ids=["requests", "unknown fields", "events", "JSON requests", "JSON strings"],
)
def test_a_request_that_would_parse_into_gigabytes_is_refused_unparsed(
    shop, transport, body, cause
):
    with serving(shop / "store") as server, connected(transport, server) as client:
        before = peak_mb(server)
        code, message = client.send("BatchRecommend", body)
        assert code == INVALID and cause in message
        assert peak_mb(server) - before < 400


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_request_is_not_unpacked_past_the_limit(shop, compression):
    with serving(shop / "store") as server, connected(Grpc, server) as client:
        packed = {"compression": compression}
        request = client.encode("Recommend", {"session": session(*["7"] * 999), "k": 3})
        reply = client.decode("Recommend", client.send("Recommend", request, **packed)[1])
        assert (len(reply["items"]), reply["unknown_item_ids"]) == (3, [])
        before = peak_mb(server)
        assert client.send("Recommend", bytes(500 << 20), **packed)[0] == INVALID
        assert peak_mb(server) - before < 400


def costly(count):
    boost = {
        "condition": {"attribute": "tags", "none_of": [str(n) for n in range(50)]},
        "factor": 2,
    }
    request = {"session": session(*IDS), "k": 1000, "boosts": [boost] * 100, "explain": True}
    return {
        "requests": [request | {"caps": [{"attribute": "Name", "max_per_value": 1}] * 100}] * count
    }


def test_ordinary_calls_pass_a_costly_batch(server):
    with connected(Grpc, server) as client:
        before = server.metric("spare_batch_size_sum")
        batch = client.method("BatchRecommend").future(client.encode("BatchRecommend", costly(64)))
        wait_until(lambda: server.metric("spare_batch_size_sum") > before)
        assert client.call("Recommend", session=session("7"))[0] == 0
        assert server.metric("spare_batch_size_sum") < before + 65
        assert len(client.decode("BatchRecommend", batch.result())["results"]) == 64


def test_work_on_a_batch_stops_when_its_caller_goes(server):
    ended = 'spare_requests_total{code="CANCELLED",method="BatchRecommend"}'
    with connected(Grpc, server) as client:
        before = server.metric("spare_batch_size_sum")
        batch = client.method("BatchRecommend").future(client.encode("BatchRecommend", costly(64)))
        wait_until(lambda: server.metric("spare_batch_size_sum") > before)
        batch.cancel()
        wait_until(lambda: server.metric(ended) == 1)
        assert server.metric("spare_batch_size_sum") < before + 64


def test_replies_that_nobody_reads_cannot_fill_the_memory(server):
    body = Http.encode(None, "Rank", {"item_ids": NEW, "return_attributes": ["markup"]})
    clients = [Http(server).connection for _ in range(6)]
    statuses = []
    for client in clients:
        client.request("POST", "/v1/rank", body)
        client.unread = client.getresponse()
        statuses.append(client.unread.status)
    assert statuses[0] == 200 and statuses[-1] == 429
    assert len(server.recommend("7")) == 20
    for client in clients:
        client.unread.close()
        client.close()
    wait_until(lambda: server.request("/v1/rank", body)[0] == 200)


@both
def test_a_boost_needs_its_factor_which_may_be_zero(server, transport):
    boost = {"condition": {"attribute": "tags", "any_of": ["a1"]}}
    with connected(transport, server) as client:
        code, message = client.call("Recommend", boosts=[boost])
        assert code == INVALID and "boosts[0].factor is missing" in message
        assert client.call("Recommend", boosts=[boost | {"factor": 0}])[0] == 0


class Requests:
    """Makes requests whose sizes are mostly small, and otherwise at a limit or just past it."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def size(self, limit):
        """Also notes whether the request has gone past a limit."""
        small = self.rng.randrange(min(limit, 4))
        size = self.rng.choices([small, limit - 1, limit, limit + 1], [120, 1, 1, 1])[0]
        self.is_past_limit |= size > limit
        return size

    def some(self, limit, make):
        count = self.size(limit)
        return [make() for _ in range(count)] if count < 4 else [make()] * count

    def ids(self, limit=10000):
        ids = self.rng.choices(IDS + NEW + ["", "?"], k=self.size(limit))
        return ["x" * self.size(1024), *ids[1:]] if ids and self.rng.random() < 0.3 else ids

    def attribute(self):
        return self.rng.choices(["tags", "NAME", "text", "absent"], [30, 10, 3, 1])[0]

    def condition(self):
        values = ["a1", *self.rng.choices(["a0", "b3", ""], k=max(self.size(10000) - 1, 0))]
        return {"attribute": self.attribute(), self.rng.choice(["any_of", "none_of"]): values}

    def common(self):
        factors = [0, 1e-300, 0.5, 2, 1e300]
        return {
            "session": session(*self.ids()),
            "explain": self.rng.random() < 0.3,
            "return_attributes": self.some(100, self.attribute),
            "routing_key": "r" * self.size(1024),
            "boosts": self.some(
                100, lambda: {"condition": self.condition(), "factor": self.rng.choice(factors)}
            ),
        }

    def recommend(self):
        return self.common() | {
            "k": self.size(1000),
            "include_session_items": self.rng.random() < 0.5,
            "filter": {
                "exclude_item_ids": self.ids(),
                "conditions": self.some(100, self.condition),
            },
            "caps": self.some(100, lambda: {"attribute": self.attribute(), "max_per_value": 2}),
        }

    def update(self):
        values = {f"extra{n}": "v" for n in range(self.size(100))}
        if values:
            values["extra0"] = "v" * self.size(65536)
        return {"item_id": self.rng.choice(NEW), "attributes": values, "available": True}

    def next(self):
        self.is_past_limit = False
        kind = self.rng.randrange(10)
        if kind < 5:
            return "Recommend", self.recommend()
        if kind < 7:
            return "Rank", self.common() | {"item_ids": self.ids()}
        if kind == 7:
            count = self.size(1000)
            is_too_many = self.is_past_limit
            requests = [self.recommend() if n < 3 else {} for n in range(count)]
            self.is_past_limit = is_too_many  # A bad request fails only its own result.
            return "BatchRecommend", {"requests": requests}
        if kind == 8:
            return "UpdateItems", {"items": self.some(10000, self.update)}
        text = self.rng.choice(["", "7", "/", "x" * 2000])
        fields = {"GetModel": "model_version", "GetItem": "item_id", "ListItems": "page_token"}
        method = self.rng.choice(list(fields))
        return method, {fields[method]: text}

    def garbled(self, body):
        at = self.rng.randrange(len(body) + 1)
        junk = self.rng.choice([self.rng.randbytes(3), b"[", b"{", b'"', b"null", b"\x0b" * 200])
        return body[:at] + junk + body[at + self.rng.choice([0, 1, len(body)]) :]


def test_thousands_of_random_requests_are_each_answered(server):
    def ask(transport):
        requests = Requests(transport.__name__)
        answered = refused = 0
        with connected(transport, server) as client:
            for _ in range(15000 if FULL_SIZE else 1500):
                method, request = requests.next()
                body = client.encode(method, request)
                is_garbled = requests.rng.random() < 0.2
                code, reply = client.send(method, requests.garbled(body) if is_garbled else body)
                assert code in (0, INVALID, 5, 10) or len(body) > 64 << 20, (method, code, reply)
                assert code != 0 or is_garbled or not requests.is_past_limit, method
                assert client.decode(method, reply) is not None if code == 0 else reply
                answered += code == 0
                refused += code != 0
        assert answered > refused > 100

    with ThreadPoolExecutor() as pool:
        list(pool.map(ask, [Grpc, Http]))
    assert len(server.recommend("7")) == 20

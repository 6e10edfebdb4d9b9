"""How the HTTP server treats connections: crowds, slow clients, and the end."""

import asyncio
import contextlib
import http.client
import json
import resource
import select
import socket
import time
from collections import Counter

import pytest
from program import TOKEN, Server, serving, session

POST = b"POST /v1/recommend HTTP/1.1\r\nHost: shop\r\n"


@pytest.fixture(scope="module")
def server(shop):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with serving(shop / "store") as running:
        yield running


def connect(server, first=b""):
    host, port = server.http.split(":")
    connection = socket.create_connection((host, int(port)), timeout=120)
    connection.sendall(first)
    return connection


def reply_on(connection, method="POST"):
    reply = http.client.HTTPResponse(connection, method=method)
    reply.begin()
    return reply.status, reply.read().decode()


def is_closed(connection, wait=0):
    with contextlib.suppress(ConnectionError):
        return bool(select.select([connection], [], [], wait)[0]) and connection.recv(1) == b""
    return True


def crowd(server, clients, calls, request):
    """Opens the connections at once, and holds each open until all have made their calls."""
    body = json.dumps(request).encode()
    statuses = Counter()

    async def client(finished):
        reader, writer = await asyncio.open_connection(*server.http.split(":"))
        for _ in range(calls):
            writer.write(POST + b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
            statuses[int(head.split()[1])] += 1
        await finished.wait()
        writer.close()

    async def run():
        finished = asyncio.Barrier(clients)
        await asyncio.wait_for(asyncio.gather(*(client(finished) for _ in range(clients))), 120)

    asyncio.run(run())
    return statuses


def test_every_connection_of_a_crowd_is_served(server):
    assert crowd(server, 32, 20, {"session": session("7")}) == {200: 640}
    statuses = crowd(server, 1100, 2, {"session": session("7")})
    assert statuses[200] + statuses[429] == 2200 and statuses[200] > 0


def test_a_crowd_that_would_wait_too_long_is_shed(shop, server):
    with serving(shop / "store", "--http-max-wait-ms=1") as impatient:
        statuses = crowd(impatient, 300, 5, {"session": session("7"), "k": 100, "explain": True})
        assert set(statuses) == {200, 429}
        shed = 'spare_requests_total{code="RESOURCE_EXHAUSTED",method="Recommend"}'
        assert impatient.metric(shed) == statuses[429]


def test_idle_connections_hold_no_thread_and_outlast_five_seconds(server):
    with contextlib.ExitStack() as held:
        first = held.enter_context(connect(server, b"GET /healthz HTTP/1.1\r\n\r\n"))
        assert reply_on(first)[0] == 200
        for _ in range(2000):
            held.enter_context(connect(server))
        assert server.request("/healthz")[0] == 200
        with open(f"/proc/{server.process.pid}/status") as status:
            assert int(status.read().split("Threads:")[1].split()[0]) < 200
        assert not is_closed(first, wait=6)
        first.sendall(POST + b"\r\n")
        assert reply_on(first)[0] == 200


def test_at_the_limit_of_connections_the_longest_idle_makes_room(shop):
    command = ["prlimit", "--nofile=200"]
    with serving(shop / "store", under=command) as small, contextlib.ExitStack() as held:
        idle = []
        for _ in range(300):
            idle.append(held.enter_context(connect(small, b"GET /healthz HTTP/1.1\r\n\r\n")))
            assert reply_on(idle[-1])[0] == 200
        assert is_closed(idle[0], wait=60) and len(small.recommend("7")) == 20


def test_idle_and_slow_clients_are_cut_off(shop):
    with serving(shop / "store", "--http-idle-seconds=1", "--http-timeout-seconds=1") as strict:
        with connect(strict) as idle:
            assert is_closed(idle, wait=60)
        for start in [POST + b"X-Slow: ", POST + b"Content-Length: 9999\r\n\r\n"]:
            with connect(strict, start) as slow, pytest.raises(ConnectionError):
                for _ in range(600):
                    slow.sendall(b" ")
                    time.sleep(0.1)


def test_a_stop_finishes_an_upload_under_way_and_does_not_wait_for_a_trickle(shop):
    server = Server(shop / "store", "--http-timeout-seconds=3600")
    upload = POST + b"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n"
    with (
        server.process,
        connect(server, upload % 9999) as slow,
        connect(server, upload % 2) as quick,
    ):
        for connection in [slow, quick]:
            assert connection.recv(100).startswith(b"HTTP/1.1 100")
        server.process.terminate()
        quick.sendall(b"{}")
        assert reply_on(quick)[0] == 200
        with pytest.raises(ConnectionError):
            for _ in range(600):
                slow.sendall(b" ")
                time.sleep(0.1)
        assert server.process.wait(timeout=60) == 0


def test_a_call_is_refused_on_its_headers(store, admin):
    update = b"POST /v1/update-items HTTP/1.1\r\nContent-Length: %d\r\n%b\r\n"
    token = b"Authorization: Bearer %b\r\n" % TOKEN.encode()
    with serving(store, *admin) as server:
        for head, status, cause in [
            (update % (60 << 20, b""), 401, "Bearer"),
            (update % (60 << 20, b"Expect: 100-continue\r\n"), 401, "Bearer"),
            (update % (65 << 20, token), 400, "64 MiB"),
            (update % (9, token + b"Content-Encoding: gzip\r\n"), 400, "Content-Encoding"),
            (POST + b"X-Long: " + b"x" * 40000, 400, "32 KiB"),
            (b"\x16\x03\x01 not HTTP at all\r\n\r\n", 400, "not valid HTTP"),
        ]:
            with connect(server, head) as connection:
                got, text = reply_on(connection)
                assert got == status and cause in text
        # A client that sends its whole body first still gets the reply.
        assert server.request("/v1/update-items", b" " * (20 << 20))[0] == 401


def test_the_forms_of_a_request_that_clients_use(server):
    chunked = POST + b'Transfer-Encoding: chunked\r\n\r\n4\r\n{"k"\r\n3\r\n:3}\r\n0\r\n\r\n'
    with connect(server, chunked) as connection:
        assert len(json.loads(reply_on(connection)[1])["items"]) == 3
        connection.sendall(b"HEAD /readyz?probe=1 HTTP/1.1\r\n\r\n")
        assert reply_on(connection, "HEAD") == (200, "")
        connection.sendall(POST + b"\r\n" + b"GET /healthz HTTP/1.0\r\n\r\n")
        both = connection.makefile("rb").read()
        assert both.count(b" 200 OK\r\n") == 2 and both.endswith(b"ok\n")

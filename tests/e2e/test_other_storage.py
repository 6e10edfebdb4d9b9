"""Storage that is stricter than the test's own, by way of a relay in front of it."""

import http.client
import http.server
import threading
import urllib.parse

import pytest
from program import ENVIRONMENT, serving, spare, spare_json
from services import HOST


class Relay(http.server.BaseHTTPRequestHandler):
    """Passes requests on to the storage, unless the server's `refuses` says otherwise."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        self.server.seen.append(self.path)
        url = urllib.parse.urlsplit(self.path)
        status = self.server.refuses(self, url.path, urllib.parse.parse_qs(url.query))
        headers, body = [("Content-Length", "0")], b""
        if status:
            self.close_connection = True
            headers.append(("Connection", "close"))
        else:
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            storage = http.client.HTTPConnection(HOST, self.server.storage.port)
            target = url.path + "?" * bool(url.query) + url.query
            storage.request(self.command, target, sent or None, dict(self.headers))
            reply = storage.getresponse()
            status, body = reply.status, reply.read()
            headers = [h for h in reply.getheaders() if h[0] != "Transfer-Encoding"]
            headers += [("Content-Length", str(len(body)))] * reply.chunked
            storage.close()
            if self.command == "HEAD" and status == 404:
                status = self.server.absent
        self.send_response_only(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def do_CONNECT(self):
        self.server.seen.append(f"CONNECT {self.path} {self.headers['Proxy-Authorization']}")
        self.send_error(403)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def relay(storage, monkeypatch):
    with http.server.ThreadingHTTPServer((HOST, 0), Relay) as server:
        vars(server).update(storage=storage, seen=[], absent=404, refuses=lambda *request: None)
        server.url = f"http://{HOST}:{server.server_port}"
        monkeypatch.setitem(ENVIRONMENT, "AWS_ENDPOINT_URL", server.url)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_uploads_carry_no_checksum_that_other_storage_would_refuse(shop, relay):
    def refuses(request, path, query):
        names = [name.lower() for name in request.headers]
        has_checksum = any("checksum" in name or "trailer" in name for name in names)
        return 400 if request.command == "PUT" and has_checksum else None

    relay.refuses = refuses
    spare("train", shop / "events.csv", "--store=s3://shop/strict", "--model=item-knn")


def test_a_policy_that_is_limited_to_prefixes_is_enough(shop, storage, relay):
    """As in docs/store.md. Under it, S3 answers 403 for a key that does not exist."""

    def refuses(request, path, query):
        key = query["prefix"][0] if "prefix" in query else path.removeprefix("/shop/")
        is_bulk_delete = request.command == "POST" and path.rstrip("/") == "/shop"
        return None if key.startswith(("own/models/", "own/events/")) or is_bulk_delete else 403

    storage.write("shop/own/events/day=1.csv", (shop / "events.csv").read_bytes())
    storage.write("shop/theirs/events.csv", (shop / "events.csv").read_bytes())
    relay.refuses, relay.absent = refuses, 403
    store = "s3://shop/own/models"
    with serving(store) as server:
        train = ["train", "s3://shop/own/events", "--store", store, "--model=item-knn", "--keep=1"]
        versions = []
        for _ in range(3):
            versions.append(spare_json(*train)["version"])
        server.await_version(versions[-1])
    listed = spare_json("models", "list", "--store", store)["versions"]
    assert [entry["version"] for entry in listed] == versions[1:]
    assert "no version" in spare("models", "show", versions[0], "--store", store, code=2)[1]
    assert "ACCESS_DENIED" in spare("inspect", "s3://shop/theirs/events.csv", code=1)[1]


def test_a_proxy_is_used_unless_the_host_is_exempt(shop, storage, relay):
    storage.write("shop/proxied.csv", (shop / "events.csv").read_bytes())
    endpoint = storage.variables["AWS_ENDPOINT_URL"]

    def inspect(code=0, **variables):
        relay.seen.clear()
        usual = {"AWS_ENDPOINT_URL": endpoint, "no_proxy": "", "NO_PROXY": ""}
        usual |= {"http_proxy": "", "https_proxy": ""}
        spare("inspect", "s3://shop/proxied.csv", env=usual | variables, code=code)
        return relay.seen

    assert inspect(HTTP_PROXY=relay.url)[0] == f"{endpoint}/shop/proxied.csv"
    for exempt in ["*", f"shop.example, {HOST}", "127.0.0.0/8", f"{HOST}:{storage.port}"]:
        assert inspect(HTTP_PROXY=relay.url, NO_PROXY=exempt) == []
    assert inspect(HTTP_PROXY=relay.url, NO_PROXY=f"10.0.0.0/8,7.0.0.1,{HOST}:1") != []

    secure = endpoint.replace("http:", "https:")
    proxy = relay.url.replace("//", "//me:p%40ss@")
    seen = inspect(1, HTTPS_PROXY=proxy, AWS_ENDPOINT_URL=secure)
    assert seen[0] == f"CONNECT {HOST}:{storage.port} Basic bWU6cEBzcw=="

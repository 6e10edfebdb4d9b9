"""What only a shared state has. test_live_items.py runs against it too."""

import contextlib
import signal
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from program import IDS, grpcurl, serving, spare, spare_json, start, wait_until
from services import HOST, Valkey, free_port


def sell_out(server, item, status=200):
    return server.call("update-items", status, items=[{"item_id": item, "available": False}])


def offers(server, item):
    return item in server.recommend(k=1000)


def health(server, service):
    return grpcurl(server.health, "grpc.health.v1.Health/Check", {"service": service}).stdout


def test_updates_of_one_item_through_two_replicas_are_all_kept(store, admin, valkey):
    flags = [*admin, "--state", valkey.url]
    with serving(store, *flags) as one, serving(store, *flags) as other:

        def update(n):
            change = {"item_id": "7", "attributes": {f"a{n}": "x"}}
            [one, other][n % 2].call("update-items", items=[change])

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(update, range(200)))
        for server in [one, other]:
            wait_until(lambda s=server: len(s.call("get-item", item_id="7")["attributes"]) == 202)


def test_a_listing_can_go_on_at_a_replica_that_learned_in_another_order(store, admin, valkey):
    flags = [*admin, "--state", valkey.url]
    ids = [f"new/{n}" for n in range(7000)]
    with serving(store, *flags) as one:
        one.call("update-items", items=[{"item_id": item, "available": True} for item in ids])
        with serving(store, *flags) as other:
            listed, token = [], ""
            for server in [one, other, one]:
                page = server.call("list-items", page_token=token)
                listed, token = listed + page["item_ids"], page["next_page_token"]
    assert (sorted(listed), token) == (sorted(IDS + ids), "")


def test_in_an_outage_updates_fail_and_all_else_goes_on(shop, store, admin, valkey):
    flags = [*admin, "--state", valkey.url, "--health", f"{HOST}:0"]
    with serving(store, *flags) as old:
        sell_out(old, "7")
        valkey.process.send_signal(signal.SIGSTOP)
        assert "did not answer" in sell_out(old, "NA", 503)["message"]
        valkey.kill()
        assert f"the item state at {HOST}:{valkey.port}" in sell_out(old, "NA", 503)["message"]
        wait_until(lambda: old.metric("spare_state_up_to_date") == 0)
        train = ["train", shop / "events.csv", "--model=popular", "--force"]
        old.await_version(spare_json(*train, "--store", store)["version"])
        assert not offers(old, "7") and offers(old, "NA")

        with serving(store, *flags) as new:
            new.call("recommend", 503)
            assert "NOT_SERVING" in health(new, "spare.v1.Recommender")
            assert '"SERVING' in health(new, "live")
            valkey.start()
            wait_until(lambda: '"SERVING' in health(new, "spare.v1.Recommender"))
            assert not offers(new, "7")
            sell_out(new, "NA")
        wait_until(lambda: not offers(old, "NA"))
        assert old.log().count("cannot follow updates") == 1


def test_replicas_agree_and_warn_after_the_state_is_lost(store, admin, valkey):
    flags = [*admin, "--state", valkey.url]
    with serving(store, *flags) as one, serving(store, *flags) as other:
        sell_out(one, "7")
        wait_until(lambda: not offers(other, "7"))
        valkey.cli("flushall")
        sell_out(one, "NA")
        for server in [one, other]:
            wait_until(lambda s=server: offers(s, "7") and not offers(s, "NA"))
        wait_until(lambda: "has lost updates" in other.log())


@pytest.mark.parametrize("key", ["about", "revisions", "items"])
def test_replicas_agree_after_a_key_is_evicted(store, admin, valkey, key):
    flags = [*admin, "--state", valkey.url]
    with serving(store, *flags) as old:
        sell_out(old, "7")
        valkey.cli("del", f"{{spare}}:{key}")
        with serving(store, *flags) as new:
            sell_out(new, "NA")
            wait_until(lambda: not offers(old, "NA"))
            assert offers(old, "7") == offers(new, "7") == (key == "items")
    assert ("has lost updates" in old.log()) == (key == "items")


def test_a_loss_is_noticed_though_later_writes_hide_it(store, admin, valkey):
    flags = [*admin, "--state", valkey.url]
    with serving(store, *flags) as one:
        one.call("update-items", items=[{"item_id": "7", "available": True}])
        for key in ["about", "revisions", "items"]:
            valkey.cli("copy", f"{{spare}}:{key}", key)
        sell_out(one, "7")
        one.process.send_signal(signal.SIGSTOP)
        try:
            for key in ["about", "revisions", "items"]:
                valkey.cli("rename", key, f"{{spare}}:{key}")
            valkey.cli("client", "kill", "type", "normal")
            with serving(store, *flags) as other:
                sell_out(other, "NA")
                sell_out(other, "NA")
        finally:
            one.process.send_signal(signal.SIGCONT)
        wait_until(lambda: "has lost updates" in one.log())


def test_a_large_update_gets_in_between_small_ones_at_another_replica(store, admin, valkey):
    flags = [*admin, "--state", valkey.url]
    items = [{"item_id": f"new/{n}", "available": True} for n in range(10000)]
    with serving(store, *flags) as one, serving(store, *flags) as other:
        done = threading.Event()

        def feed():
            while not done.is_set():
                sell_out(other, "new/1")

        with ThreadPoolExecutor() as pool:
            feeds = [pool.submit(feed) for _ in range(2)]
            try:
                for _ in range(3):
                    one.call("update-items", items=items)
            finally:
                done.set()
            for each in feeds:
                each.result()


def test_wrong_addresses_and_old_servers_are_named(store, admin, tmp_path):
    for address in ["valkey:6379", "valkey:6379/2", ":hunter2@valkey"]:
        errors = spare("serve", "--store", store, *admin, "--state", address, code=2)[1]
        assert "redis://" in errors and "hunter2" not in errors
    with Valkey(tmp_path / "valkey", "--rename-command", "HELLO", "GREET") as old:
        url = f"redis://:hunter2@{HOST}:{old.port}"
        errors = spare("serve", "--store", store, "--state", url, code=1)[1]
        assert "Redis 6 or later" in errors and "hunter2" not in errors


def test_a_server_that_hides_its_settings_will_do(store, admin, tmp_path):
    with (
        Valkey(tmp_path / "valkey", "--rename-command", "CONFIG", "SECRET") as managed,
        serving(store, *admin, "--state", managed.url) as server,
    ):
        sell_out(server, "7")
        assert not offers(server, "7") and "Warning" not in server.log()


def test_a_forgetful_server_gets_a_warning_and_a_newer_format_is_refused(store, valkey):
    for only, sync in [("yes", "always"), ("yes", "everysec"), ("no", "always")]:
        valkey.cli("config", "set", "appendonly", only, "appendfsync", sync)
        with serving(store, "--state", valkey.url) as server:
            assert ("can lose updates" in server.log()) == (only == "no" or sync != "always")
    valkey.cli("hset", "{spare}:about", "format", "2")
    assert "upgrade spare" in spare("serve", "--store", store, "--state", valkey.url, code=1)[1]


def test_the_password_and_the_certificate_are_checked(store, admin, keys, tmp_path):
    port = free_port()
    (tmp_path / "password").write_text("p@ss word\n")
    flags = ["--requirepass", "p@ss word", "--tls-port", port, "--tls-auth-clients", "no"]
    flags += ["--tls-cert-file", keys / "server.pem", "--tls-key-file", keys / "server.key"]
    password = ["--state-password-file", tmp_path / "password"]
    trust = ["--state-ca", keys / "ca.pem"]

    def refusal(url, *flags):
        return spare("serve", "--store", store, "--state", url, *flags, code=1)[1]

    with Valkey(tmp_path / "valkey", *flags):
        with serving(
            store, *admin, f"--state=rediss://{HOST}:{port}/3", *password, *trust
        ) as server:
            sell_out(server, "7")
        asking = ["recommend", "--store", store, "-k", 1000, *trust]
        counts = [
            len(spare_json(*asking, f"--state=rediss://:p%40ss%20word@{HOST}:{port}/{n}")["items"])
            for n in [0, 3]
        ]
        assert counts[0] - counts[1] == 1

        wrong = refusal(f"rediss://:hunter2@{HOST}:{port}", *trust)
        assert "WRONGPASS" in wrong and "hunter2" not in wrong
        assert "NOAUTH" in refusal(f"rediss://{HOST}:{port}", *trust)
        assert "certificate" in refusal(f"rediss://{HOST}:{port}", *password)
        assert "certificate" in refusal(f"rediss://localhost:{port}", *password, *trust)


@pytest.mark.parametrize(("host", "sent"), [("localhost", "localhost"), (HOST, None)])
def test_tls_names_the_server_but_never_an_address(store, keys, host, sent):
    names = []
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "server.pem", keys / "server.key")
    context.sni_callback = lambda connection, name, context: names.append(name)
    with socket.create_server((HOST, 0)) as listener:
        state = f"--state=rediss://{host}:{listener.getsockname()[1]}"
        with start("recommend", "--store", store, state) as process:
            with listener.accept()[0] as connection, contextlib.suppress(OSError):
                context.wrap_socket(connection, server_side=True).close()
            process.communicate()
    assert names == [sent]

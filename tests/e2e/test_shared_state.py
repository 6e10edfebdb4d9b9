"""What only a shared state has. test_live_items.py runs against it too."""

import signal
from concurrent.futures import ThreadPoolExecutor

from program import IDS, grpcurl, serving, spare, spare_json, wait_until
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


def test_a_forgetful_server_gets_a_warning_and_a_newer_format_is_refused(store, valkey):
    valkey.cli("config", "set", "appendonly", "no")
    with serving(store, "--state", valkey.url) as server:
        assert "will lose updates" in server.log()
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

import shutil
import subprocess

import pytest
from program import ENVIRONMENT, serving, spare, start, wait_until


def accepted(server, keys, ca=None, client=None):
    """Whether gRPC and HTTP answer."""
    own, curl = (
        [],
        ["curl", "-sf", f"{'https' if ca else 'http'}://{server.http}/v1/recommend", "-d{}"],
    )
    if ca:
        own += ["--tls-ca", keys / f"{ca}.pem"]
        curl += ["--cacert", keys / f"{ca}.pem"]
    if client:
        own += ["--tls-cert", keys / f"{client}.pem", "--tls-key", keys / f"{client}.key"]
        curl += ["--cert", keys / f"{client}.pem", "--key", keys / f"{client}.key"]
    with start("recommend", "--server", server.listen, *own) as process:
        process.communicate()
    http = subprocess.run(curl, capture_output=True, env=ENVIRONMENT, check=False)
    return [process.returncode == 0, http.returncode == 0]


def test_tls_is_renewed_without_a_restart_and_never_by_halves(shop, keys, tmp_path):
    cert, key = (shutil.copy(keys / name, tmp_path) for name in ["server.pem", "server.key"])
    with serving(shop / "store", "--tls-cert", cert, "--tls-key", key) as server:
        assert all(accepted(server, keys, "ca"))
        assert not any(accepted(server, keys) + accepted(server, keys, "ca2"))

        def has_noticed():
            assert all(accepted(server, keys, "ca"))
            return "keeping the old certificates" in server.log()

        shutil.copy(keys / "server2.pem", cert)
        wait_until(has_noticed)
        shutil.copy(keys / "server2.key", key)
        wait_until(lambda: all(accepted(server, keys, "ca2")))


def test_mutual_tls_admits_only_the_authoritys_clients(shop, keys, tmp_path):
    authority = shutil.copy(keys / "ca.pem", tmp_path)
    flags = ["--tls-cert", keys / "server.pem", "--tls-key", keys / "server.key"]
    with serving(shop / "store", *flags, "--tls-client-ca", authority) as server:
        assert all(accepted(server, keys, "ca", "client"))
        assert not any(accepted(server, keys, "ca") + accepted(server, keys, "ca", "client2"))
        shutil.copy(keys / "ca2.pem", authority)
        wait_until(lambda: all(accepted(server, keys, "ca", "client2")))
        assert not any(accepted(server, keys, "ca", "client"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tls-cert=server.pem --tls-key=server2.key", "cannot use --tls-key"),
        ("--tls-cert=server.key --tls-key=server.key", "cannot use --tls-cert"),
        ("--tls-cert=server.pem --tls-key=server.key --tls-client-ca=ca.key", "--tls-client-ca"),
        ("--tls-cert=absent.pem --tls-key=server.key", "cannot read"),
        ("--tls-client-ca=ca.pem", "needs both"),
    ],
)
def test_a_bad_pair_fails_at_the_start(shop, keys, flags, message):
    given = [flag.replace("=", f"={keys}/") for flag in flags.split()]
    assert message in spare("serve", "--store", shop / "store", *given, code=2)[1]

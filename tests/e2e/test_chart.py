import contextlib
import json
import subprocess

import pytest
import yaml
from program import ENVIRONMENT, PROGRAM, TOKEN, grpcurl, session, wait_until
from services import CHART, HOST, Service, Valkey, free_port, run, tool

LEAST = {
    "image": {"repository": "registry.example/spare"},
    "store": {"url": "s3://shop/chart"},
    "train": {"logs": ["s3://shop/events.csv"]},
}
MOST = LEAST | {
    "store": LEAST["store"]
    | {"credentialsSecret": "aws", "region": "us-east-1", "caSecret": "tls"},
    "server": {"tlsSecret": "tls", "mutualTls": True, "gpu": True, "args": ["--exact"]},
    "logs": {
        "events": "s3://shop/chart-events",
        "eventsTokenSecret": "admin",
        "shown": "s3://shop/chart-shown",
    },
    "updates": {"tokenSecret": "admin"},
    "state": {"url": "rediss://valkey:6379", "passwordSecret": "valkey", "caSecret": "tls"},
    "train": LEAST["train"]
    | {"gpu": True, "items": "s3://shop/items.csv", "pushgateway": "http://push:9091"},
    "catalog": {"schedule": "*/15 * * * *", "args": ["--items-columns=name,tags"]},
    "networkPolicy": {"egress": [{"ports": [{"port": 443}]}]},
    "monitoring": {"enabled": True, "labels": {"release": "prometheus"}},
}
ALONE = LEAST | {
    "server": {"replicas": 1},
    "autoscaling": {"enabled": False},
    "updates": {"tokenSecret": "admin"},
    "state": {"existingClaim": "stock"},
}


def render(values, code=0):
    return run("helm", "template", "shop", CHART, "-f", "-", input=json.dumps(values), code=code)


def by_kind(values):
    return {thing["kind"]: thing for thing in yaml.safe_load_all(render(values))}


@pytest.mark.parametrize("values", [LEAST, MOST, ALONE])
def test_it_lints(values):
    run("helm", "lint", "--strict", CHART, "-f", "-", input=json.dumps(values))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"updates": {"tokenSecret": "admin"}}, "several replicas need a shared state"),
        (ALONE | {"server": {"replicas": 2}}, "several replicas need a shared state"),
        (ALONE | {"state": {}}, "must outlast a pod"),
        ({"state": {"url": "redis://:password@valkey"}}, "does not match pattern"),
        ({"logs": {"events": "s3://shop/events"}}, "need each other"),
        ({"store": {}}, "store.url"),
        ({"train": {}}, "train.logs"),
        ({"catalog": {"schedule": "@hourly"}}, "needs train.items"),
        ({"server": {"replica": 3}}, "replica"),
    ],
)
def test_wrong_values_are_refused(change, cause):
    assert cause in render(LEAST | change, code=1)


def test_the_trainer_can_have_credentials_of_its_own():
    things = by_kind(MOST | {"train": MOST["train"] | {"credentialsSecret": "writer"}})
    for kind, secret in [("Deployment", "aws"), ("Job", "writer")]:
        (container,) = things[kind]["spec"]["template"]["spec"]["containers"]
        assert container["envFrom"] == [{"secretRef": {"name": secret}}]


def test_pods_can_name_a_runtime_class():
    values = MOST | {
        part: MOST[part] | {"runtimeClassName": "nvidia"} for part in ["server", "train"]
    }
    for kind in ["Deployment", "Job"]:
        assert by_kind(values)[kind]["spec"]["template"]["spec"]["runtimeClassName"] == "nvidia"
        assert "runtimeClassName" not in by_kind(MOST)[kind]["spec"]["template"]["spec"]


class Etcd(Service):
    def __init__(self, folder):
        super().__init__(folder)
        self.url, peer = f"http://{HOST}:{self.port}", f"http://{HOST}:{free_port()}"
        self.command = f"""{tool("etcd")} --listen-client-urls={self.url}
            --advertise-client-urls={self.url} --listen-peer-urls={peer}
            --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}""".split()


class Kubernetes(Service):
    def __init__(self, folder, etcd):
        super().__init__(folder)
        (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
        subprocess.run(["openssl", "genrsa", "-out", folder / "key.pem"], check=True)
        self.command = f"""{tool("kube-apiserver")} --etcd-servers={etcd.url} --cert-dir=keys
            --bind-address={HOST} --advertise-address={HOST} --secure-port={self.port}
            --endpoint-reconciler-type=none --token-auth-file=tokens.csv
            --service-account-key-file=key.pem --service-account-signing-key-file=key.pem
            --service-cluster-ip-range=10.0.0.0/24 --service-account-issuer=https://test""".split()
        cluster = {"server": f"https://{HOST}:{self.port}", "insecure-skip-tls-verify": True}
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "config").write_text(json.dumps(config))
        self.flags = ["--kubeconfig", folder / "config", "--namespace=shop"]

    def kubectl(self, *arguments, **options):
        return run(
            "kubectl", *self.flags, "--cache-dir", self.folder / "cache", *arguments, **options
        )

    def is_ready(self):
        super().is_ready()
        with contextlib.suppress(AssertionError):
            return self.kubectl("get", "--raw=/readyz")


def operator_kind(kind):
    """The operator's kinds by name only, so their fields go unchecked."""
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.lower()}s.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": f"{kind.lower()}s"},
            "versions": [
                {
                    "name": "v1",
                    "served": True,
                    "storage": True,
                    "schema": {"openAPIV3Schema": schema},
                }
            ],
        },
    }


def test_a_real_api_server_accepts_it_as_restricted(tmp_path):
    with Etcd(tmp_path / "etcd") as etcd, Kubernetes(tmp_path / "api", etcd) as api:
        api.kubectl("create", "namespace", "shop")
        levels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ["enforce", "warn"]]
        api.kubectl("label", "namespace", "shop", *levels)
        for kind in ["ServiceMonitor", "PrometheusRule"]:
            api.kubectl("create", "-f", "-", input=json.dumps(operator_kind(kind)))
        api.kubectl("wait", "--for=condition=established", "crd", "--all")

        apply = ["apply", "--server-side", "--dry-run=server", "--warnings-as-errors", "-f", "-"]
        for values in [LEAST, MOST, ALONE]:
            api.kubectl(*apply, input=render(values))
        as_root = render(LEAST).replace("runAsNonRoot: true", "runAsNonRoot: false")
        assert "violate PodSecurity" in api.kubectl(*apply, input=as_root, code=1)

        for verb, jobs in [("install", 1), ("upgrade", 0)]:
            run("helm", verb, "shop", CHART, *api.flags, "-f", "-", input=json.dumps(MOST))
            assert len(json.loads(api.kubectl("get", "jobs", "-o", "json"))["items"]) == jobs

        # As Argo CD does it: every sync is rendered as an install, and applied.
        sync = ["apply", "--server-side", "--force-conflicts", "-f", "-"]
        for tag, jobs in [("1", 1), ("1", 1), ("2", 2)]:
            api.kubectl(*sync, input=render(MOST | {"image": MOST["image"] | {"tag": tag}}))
            assert len(json.loads(api.kubectl("get", "jobs", "-o", "json"))["items"]) == jobs


class Pod:
    """Runs a container as a kubelet would, but on free ports and with its volumes in a folder."""

    def __init__(self, spec, secrets, folder):
        (self.container,) = spec["containers"]
        self.ports = {port: free_port() for port in [50051, 50052, 8080, 9464]}
        self.places = {f"0.0.0.0:{port}": f"{HOST}:{own}" for port, own in self.ports.items()}
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in self.container["volumeMounts"]:
            place = folder / mount["name"]
            place.mkdir(parents=True)
            self.places[mount["mountPath"]] = str(place)
            for key, text in secrets.get(
                volumes[mount["name"]].get("secret", {}).get("secretName"), {}
            ).items():
                (place / key).write_text(text)
        self.variables = {
            k: v for k, v in ENVIRONMENT.items() if not k.startswith(("AWS_", "SPARE_", "XDG_"))
        }
        self.variables["AWS_EC2_METADATA_DISABLED"] = "true"
        for source in self.container["envFrom"]:
            self.variables |= secrets[source["secretRef"]["name"]]
        self.variables |= {
            entry["name"]: self.moved(entry["value"]) for entry in self.container["env"]
        }

    def moved(self, text):
        flag, equals, value = text.rpartition("=")
        for place, own in self.places.items():
            if (value + "/").startswith(place + "/"):
                return flag + equals + own + value.removeprefix(place)
        return text

    def start(self):
        return subprocess.Popen(
            [PROGRAM, *map(self.moved, self.container["args"])], env=self.variables
        )

    def passes(self, name):
        probe = self.container[name]["grpc"]
        address = f"{HOST}:{self.ports[probe['port']]}"
        return (
            '"SERVING"'
            in grpcurl(address, "grpc.health.v1.Health/Check", {"service": probe["service"]}).stdout
        )


def test_its_commands_train_serve_and_drain(shop, storage, keys, tmp_path):
    for name in ["events.csv", "items.csv"]:
        storage.write(f"shop/{name}", (shop / name).read_bytes())
    files = {"tls.crt": "server.pem", "tls.key": "server.key", "ca.crt": "ca.pem"}
    secrets = {
        "aws": {k: v for k, v in storage.variables.items() if "KEY" in k},
        "tls": {key: (keys / name).read_text() for key, name in files.items()},
        "admin": {"token": TOKEN},
        "valkey": {"password": "hunter2"},
    }
    port = free_port()
    values = MOST | {
        "store": MOST["store"] | {"endpoint": storage.variables["AWS_ENDPOINT_URL"]},
        "server": MOST["server"] | {"gpu": False, "drainSeconds": 5},
        "state": MOST["state"] | {"url": f"rediss://{HOST}:{port}"},
        "train": LEAST["train"] | {"items": "s3://shop/items.csv", "threads": 1},
    }
    things = by_kind(values)
    job = things["CronJob"]["spec"]["jobTemplate"]["spec"]
    server = Pod(things["Deployment"]["spec"]["template"]["spec"], secrets, tmp_path / "server")
    trainer = Pod(job["template"]["spec"], secrets, tmp_path / "trainer")
    stock = by_kind(values | {"train": values["train"] | {"enabled": False}})["CronJob"]["spec"]
    publisher = Pod(stock["jobTemplate"]["spec"]["template"]["spec"], secrets, tmp_path / "items")
    client = ["-cacert", keys / "ca.pem", "-cert", keys / "client.pem", "-key", keys / "client.key"]

    def call(method, request):
        flags = [*client, "-H", f"authorization: Bearer {TOKEN}"]
        reply = grpcurl(f"{HOST}:{server.ports[50051]}", f"spare.v1.{method}", request, flags)
        assert reply.returncode == 0, reply.stderr
        return json.loads(reply.stdout)

    tls = ["--tls-cert-file", keys / "server.pem", "--tls-key-file", keys / "server.key"]
    valkey = Valkey(
        tmp_path / "valkey",
        "--requirepass",
        "hunter2",
        "--tls-port",
        port,
        "--tls-auth-clients",
        "no",
        *tls,
    )
    with valkey, server.start() as process:
        try:
            wait_until(lambda: process.poll() is not None or server.passes("startupProbe"))
            assert server.passes("livenessProbe") and not server.passes("readinessProbe")
            recorded = call("Events/Record", {"session_id": "s", "events": [{"item_id": "7"}]})
            assert trainer.start().wait() == 0
            wait_until(lambda: server.passes("readinessProbe"))
            lines = (shop / "items.csv").read_bytes().splitlines(keepends=True)
            storage.write("shop/items.csv", b"".join(n for n in lines if not n.startswith(b"NA,")))
            assert publisher.start().wait() == 0
            wait_until(lambda: "available" not in call("Catalog/GetItem", {"item_id": "NA"}))
            call("Catalog/UpdateItems", {"items": [{"item_id": "1e5", "available": False}]})
        finally:
            process.terminate()
        wait_until(lambda: not server.passes("readinessProbe"))
        items = call("Recommender/Recommend", {"session": session("007")})["items"]
        assert len(items) == 20 and "1e5" not in str(items)
        assert process.wait() == 0
    uploaded = [json.loads(line)["event_id"] for line in storage.lines("shop/chart-events")]
    assert uploaded == recorded["event_ids"]

    (rule, _) = job["podFailurePolicy"]["rules"]
    few = b"".join((shop / "events.csv").read_bytes().splitlines(keepends=True)[:200])
    codes = []
    for log in [b"no log at all", few]:
        storage.write("shop/events.csv", log)
        codes.append(trainer.start().wait())
    assert (rule["action"], rule["onExitCodes"]["values"]) == ("FailJob", codes)

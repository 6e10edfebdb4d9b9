import json
import shutil
import subprocess

import pytest
import yaml
from program import serving, spare
from services import CHART, ROOT

ALERTS = CHART / "monitoring/alerts.yml"
RULES = {rule["alert"]: rule for rule in yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]}
BUCKET = 'spare_request_duration_seconds_bucket{method="Recommend",le='
REPLIES = 'spare_placement_replies_total{placement="home",result='
JOB = 'job_name="shop-spare-train-1"'

# A value for each minute of an hour. In promtool's notation, 0+60x60 starts at 0 and rises by 60.
HEALTHY = {
    'spare_requests_total{code="OK"}': "0+6000x60",
    'spare_requests_total{code="INVALID_ARGUMENT"}': "0+600x60",
    'spare_requests_total{code="INTERNAL"}': "0+6x60",
    'spare_requests_total{code="RESOURCE_EXHAUSTED"}': "0+6x60",
    BUCKET + '"0.01"}': "0+5990x60",
    BUCKET + '"0.25"}': "0+6000x60",
    BUCKET + '"+Inf"}': "0+6000x60",
    "spare_model_info{}": "1x60",
    "spare_model_trained_timestamp_seconds{}": "1x60",
    "spare_model_up_to_date{}": "1x55 0x5",
    "spare_state_up_to_date{}": "1x60",
    "spare_placements_up_to_date{}": "1x60",
    "spare_shown_log_dropped_total{}": "0x60",
    REPLIES + '"full"}': "0+600x60",
    REPLIES + '"short"}': "0+60x60",
    REPLIES + '"empty"}': "0x60",
    'spare_placement_replies_total{placement="",result="short"}': "0+600x60",
    'spare_session_items_total{known="true"}': "0+900x60",
    'spare_session_items_total{known="false"}': "0+100x60",
    'spare_training_result{result="current"}': "1x60",
    'spare_training_result{result="refused"}': "0x60",
}
FAULTS = [
    ("SpareNotServing", {"spare_model_info{}": "1x30"}),
    ("SpareNotServing", {"spare_model_info{}": "_x60", "spare_model_up_to_date{}": "_x60"}),
    ("SpareNotServing", {'spare_model_up_to_date{job="other"}': "1x30"}),
    ("SpareErrors", {'spare_requests_total{code="INTERNAL"}': "0+600x60"}),
    ("SpareSlow", {BUCKET + '"0.01"}': "0+5000x60"}),
    ("SpareShedding", {'spare_requests_total{code="RESOURCE_EXHAUSTED"}': "0+600x60"}),
    ("SpareModelStale", {}),
    ("SpareReloadFailing", {"spare_model_up_to_date{}": "0x60"}),
    ("SpareStateUnreachable", {"spare_state_up_to_date{}": "1x55 0x5"}),
    ("SparePlacementShort", {REPLIES + '"short"}': "0+600x60"}),
    ("SparePlacementShort", {REPLIES + '"empty"}': "0+600x60"}),
    ("SparePlacementsStale", {"spare_placements_up_to_date{}": "0x60"}),
    ("SpareLogsFailing", {"spare_log_upload_delay_seconds{}": "0+60x60"}),
    ("SpareLogsFailing", {"spare_shown_log_dropped_total{}": "0+1x60"}),
    ("SpareUnknownItems", {'spare_session_items_total{known="false"}': "0+900x60"}),
    ("SpareTrainingFailed", {'spare_training_result{result="refused"}': "1x60"}),
    (
        "SpareTrainingFailed",
        {
            f'kube_job_failed{{condition="true",{JOB}}}': "1x60",
            f"kube_job_status_start_time{{{JOB}}}": "1x60",
        },
    ),
]


@pytest.mark.skipif(
    not shutil.which("promtool"), reason="there is no promtool, and no apt to fetch it"
)
@pytest.mark.parametrize(("alert", "fault"), [(None, {}), *FAULTS])
def test_each_fault_fires_its_alert_and_no_other(alert, fault, tmp_path):
    series, now = HEALTHY | fault, "60m"
    if alert == "SpareModelStale":
        names = ["spare_model_info{}", "spare_model_trained_timestamp_seconds{}"]
        series, now = dict.fromkeys(names, "1x3100"), "51h"
    firing = [{"labels": f'{{alertname="{alert}"}}', "value": 1}] if alert else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "promql_expr_test": [{"expr": query, "eval_time": now, "exp_samples": firing}],
    }
    (tmp_path / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", tmp_path / "test.yml"], check=True)


def test_each_alert_is_tested_and_in_the_runbook():
    assert {alert for alert, _ in FAULTS} == set(RULES)
    for alert, rule in RULES.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{alert.lower()}"
        assert f"### {alert}\n" in (ROOT / "docs/runbook.md").read_text()


def test_a_real_server_has_the_series_of_these_tests(store, tmp_path):
    (tmp_path / "file").write_text('{"placements": [{"name": "home"}]}')
    spare("placements", "set", tmp_path / "file", "--store", store)
    with serving(store) as server:
        lines = server.request("/metrics", address=server.metrics)[1].splitlines()
    for series in HEALTHY:
        name, labels = series.rstrip("}").split("{")
        if "training" not in name and "INVALID" not in labels:
            parts = labels.split(",")
            assert any(n.startswith(name) and all(p in n for p in parts) for n in lines), series

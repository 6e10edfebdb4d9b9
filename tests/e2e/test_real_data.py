import pytest
from program import serving, spare, spare_json


def test_retailrocket_reaches_its_figures_through_a_server(data, tmp_path):
    split = data / "splits/retailrocket"
    spare("train", split / "train.sessions", "--store", tmp_path)
    with serving(tmp_path) as server:
        result = spare_json(
            "eval",
            split / "test.sessions",
            "--server",
            server.listen,
            "--store",
            tmp_path,
            "--targets",
            "last",
        )
    assert (result["examples"], result["warnings"]) == (15132, [])
    assert result["hit_rate"]["20"] >= 0.613
    assert result["mrr"]["20"] >= 0.336
    assert result["discovery"]["hit_rate"]["20"] >= 0.412


@pytest.mark.parametrize("name", ["serenade", "yoochoose-100k"])
def test_on_a_small_log_no_baseline_is_better(data, tmp_path, name):
    spare("train", data / "logs" / name / "train.txt", "--store", tmp_path)
    result = spare_json(
        "eval", data / "logs" / name / "test.txt", "--store", tmp_path, "--baselines"
    )
    assert len(result["baselines"]) == 4
    for model, baseline in result["baselines"].items():
        for own, other in [(result, baseline), (result["discovery"], baseline["discovery"])]:
            for metric in ["hit_rate", "mrr"]:
                assert own["intervals"][metric]["20"][1] >= other[metric]["20"], (model, metric)


@pytest.mark.parametrize(("name", "mu", "edges"), [("tmall", 190, 77), ("retailrocket", 300, 78)])
def test_the_papers_graph_has_the_edges_of_its_authors(data, tmp_path, name, mu, edges):
    flags = ["--model=spare-paper", f"--set=mu={mu}", "--set=epochs=0.01", "--set=dimensions=2"]
    log = data / "splits" / name / "train.sessions"
    spare("train", log, "--store", tmp_path, "--check-sessions=0", *flags)
    assert spare_json("graph", "--store", tmp_path)["edges"] == edges


def test_no_real_session_is_taken_for_a_bots_or_a_wrong_clocks(data, tmp_path):
    logs = [*data.glob("splits/*/*.sessions"), *data.glob("shops/*/t*.csv.gz")]
    logs += [folder for folder in data.glob("logs/*") if folder.name != "ga4"]
    assert len(logs) >= 15
    # Orders that nothing marks as such.
    orders = tmp_path / "orders.sessions"
    orders.write_text(spare("inspect", data / "logs/online-retail", "--sessions")[0])
    for log in [*logs, orders]:
        unjudged = spare_json("inspect", log, "--keep-bots", "--keep-wrong-clocks")
        assert spare_json("inspect", log) == unjudged, log

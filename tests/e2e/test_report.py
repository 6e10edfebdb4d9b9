"""`spare report`, against counts that are made here in plain Python."""

import csv
import json
import random
from collections import defaultdict
from datetime import UTC, datetime
from statistics import mean

import pytest
from program import serving, spare, spare_json

START = 1_700_000_000
NAME = "<script>alert(1)</script>"


def impression(key, arm, second, items=("a",), shares=(50, 50)):
    return {
        "time": datetime.fromtimestamp(START + second, UTC).isoformat(),
        "items": items,
        "placement": "home",
        "routing_key": key,
        "experiment": NAME,
        "arm": arm,
        "shares": dict(zip(["old", "new"], shares, strict=True)),
    }


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def write_events(folder, events):
    with open(folder / "events.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["session_id", "user_id", "item_id", "event", "ts", "price", "quantity"])
        rows.writerows([*row[:4], START + row[4], *row[5:]] for row in events)
    return folder / "events.csv"


def report(folder, shown, events, *flags):
    log = write_events(folder, events)
    found = spare_json("report", log, "--shown-log", write_lines(folder / "shown", shown), *flags)
    return found["experiments"][0]


def test_the_figures_are_those_of_a_plain_count_in_any_order_of_lines(tmp_path):
    rng = random.Random(1)
    shown, events, expected = [], [], defaultdict(list)
    for n in range(3000):
        key, arm = f"u{n}" if n % 3 else f"s{n}", rng.choice(["old", "new"])
        own = [(rng.randrange(100), rng.sample("abcdefgh", 2)) for _ in range(rng.randint(1, 3))]
        shown += [impression(key, arm, second, items) for second, items in own]
        acts = [
            (rng.choice("abcdefgh"), rng.choice(["view", "purchase"]), second, rng.randint(1, 90))
            for second in rng.sample(range(100), rng.choice([0, 1, 1, 4]))
        ]
        events += [(f"s{n}", f"u{n}", *act, 2 if arm == "new" else "") for act in acts]
        first = min(second for second, _ in own)
        prices = [price for _, kind, at, price in acts if kind == "purchase" and at >= first]
        clicked = any(
            kind == "view" and at >= second and item in items
            for item, kind, at, _ in acts
            for second, items in own
        )
        expected[arm].append((clicked, bool(prices), sum(prices) * (2 if arm == "new" else 1)))
    rng.shuffle(shown)
    found = report(tmp_path, shown, events, "--report", tmp_path / "page.html")

    assert (found["name"], found["warnings"]) == (NAME, [])
    assert [arm["name"] for arm in found["arms"]] == ["old", "new"]
    for arm in found["arms"]:
        assert arm["visitors"] == len(expected[arm["name"]])
        figures = [arm[name] for name in ["click_rate", "conversion_rate", "revenue_per_visitor"]]
        assert figures == pytest.approx(list(map(mean, zip(*expected[arm["name"]], strict=True))))
    old, new = found["arms"]
    lift = new["revenue_lift"]
    assert lift["estimate"] == pytest.approx(
        new["revenue_per_visitor"] / old["revenue_per_visitor"] - 1
    )
    assert 0 < lift["low"] < 1 < lift["high"] and new["verdict"] == "better"
    assert "revenue_lift" not in old
    page = (tmp_path / "page.html").read_text()
    assert "<script" not in page and "more revenue per visitor than" in page


def test_it_warns_of_a_wrong_split_few_buyers_and_keys_that_match_nothing(tmp_path):
    shown = [impression(f"s{n}", "old" if n % 3 else "new", 0) for n in range(600)]
    found = report(tmp_path, shown, [("other", "", "a", "view", 5, "", "")])
    for warning, cause in zip(
        found["warnings"], ["routing_key", "not as planned", "too early"], strict=True
    ):
        assert cause in warning
    assert found["arms"][1]["revenue_lift"] is None


def test_a_change_of_shares_on_a_busy_day_invents_no_lift(tmp_path):
    shown, events = [], []
    for n in range(2000):
        is_later = n >= 1000
        arm = "new" if n % (2 if is_later else 10) == 0 else "old"
        shown.append(impression(f"s{n}", arm, n, shares=(50, 50) if is_later else (90, 10)))
        events.append((f"s{n}", "", "a", "purchase", n, 100 if is_later else 10, 1))
    found = report(tmp_path, shown, events)
    assert found["arms"][1]["revenue_lift"]["estimate"] == pytest.approx(0, abs=1e-9)
    assert len(found["warnings"]) == 1 and "shares changed" in found["warnings"][0]


def test_visitors_after_a_full_rollout_are_compared_with_nobody(tmp_path):
    shown = [impression(f"s{n}", ["old", "new"][n % 2], n) for n in range(100)]
    shown += [impression(f"s{n}", "new", n, shares=(0, 100)) for n in range(100, 2000)]
    shown += [shown[0] | {"experiment": ""}, shown[0] | {"shares": {"old": 1e-320}}]  # Unreadable.
    found = report(tmp_path, shown, [(f"s{n}", "", "a", "purchase", n, 10, 1) for n in range(100)])
    assert [arm["visitors"] for arm in found["arms"]] == [50, 1950]
    assert found["arms"][1]["revenue_lift"]["estimate"] == 0


def test_it_says_what_a_log_of_dates_alone_hides(tmp_path):
    midnight = -(START % 86400)
    found = report(
        tmp_path, [impression("s", "old", 0)], [("s", "", "a", "purchase", midnight, 9, 1)]
    )
    assert "no times of day, so 1 purchases" in str(found["warnings"])


def test_a_key_that_could_be_a_session_or_a_user_needs_a_flag(tmp_path):
    events = [("1", "2", "a", "purchase", 5, 10, 1), ("2", "1", "a", "purchase", 5, 70, 1)]
    shown = [impression("1", "old", 0)]
    for key, revenue in [("session", 10), ("user", 70)]:
        found = report(tmp_path, shown, events, "--key", key)
        assert found["arms"][0]["revenue_per_visitor"] == revenue
    command = ["report", tmp_path / "events.csv", "--shown-log"]
    assert "--key" in spare(*command, tmp_path / "shown", code=2)[1]
    assert "events.csv, line 1" in spare(*command, tmp_path / "events.csv", code=2)[1]
    newer = write_lines(tmp_path / "newer", [{"format": 2}])
    assert "upgrade" in spare(*command, newer, code=2)[1]


@pytest.mark.parametrize("key", ["12.34", "customer", "777"])
def test_a_trackers_visitor_is_found_by_browser_customer_or_session(tmp_path, key):
    purchase = {
        "event_name": "purchase",
        "event_timestamp": (START + 5) * 10**6,
        "user_pseudo_id": "12.34",
        "user_id": "customer",
        "event_params": [{"key": "ga_session_id", "value": {"int_value": 777}}],
        "items": [{"item_id": "a", "price": 8.5, "quantity": 2}],
    }
    log = write_lines(tmp_path / "ga4.jsonl", [purchase])
    shown = write_lines(tmp_path / "shown", [impression(key, "old", 0)])
    (found,) = spare_json("report", log, "--shown-log", shown)["experiments"]
    assert found["arms"][0]["revenue_per_visitor"] == 17


def test_a_view_of_the_product_is_a_click_on_its_variant(store, tmp_path, admin):
    (tmp_path / "file").write_text('{"placements": [{"name": "p", "k": 1}]}')
    spare("placements", "set", tmp_path / "file", "--store", store)
    logs = ["--shown-log", f"{tmp_path}/shown/", "--event-log", tmp_path / "events"]
    with serving(store, *logs, *admin, "--events-token-file", admin[1]) as server:
        server.call("update-items", items=[{"item_id": "large", "parent_id": "1e5"}])
        for key in ["early", "late"]:
            server.call("record", session_id=key, events=[{"item_id": "1e5"}])
            assert server.recommend("007", placement="p", routing_key=key) == ["large"]
        server.recommend(placement="p", routing_key="merchandiser", preview=True)
        server.call("record", session_id="late", events=[{"item_id": "1e5"}])
    (found,) = spare_json("report", tmp_path / "events", *logs[:2])["placements"]
    assert (found["name"], found["visitors"], found["click_rate"]) == ("p", 2, 0.5)


def test_any_recorded_price_comes_back_as_that_revenue(store, tmp_path, admin):
    prices = [1.234, 1234.0, 0.5, 12345.678, 2e7]
    logs = ["--event-log", tmp_path / "events", "--events-token-file", admin[1]]
    with serving(store, *logs) as server:
        for n, price in enumerate(prices):
            bought = {
                "item_id": "7",
                "type": "EVENT_TYPE_PURCHASE",
                "price": price,
                "quantity": 1.125,
            }
            server.call("record", session_id=f"s{n}", events=[bought])
    lines = [impression(f"s{n}", "old", 0) | {"experiment": f"e{n}"} for n in range(len(prices))]
    found = spare_json(
        "report", tmp_path / "events", "--shown-log", write_lines(tmp_path / "shown", lines)
    )
    revenues = [each["arms"][0]["revenue_per_visitor"] for each in found["experiments"]]
    assert revenues == pytest.approx([1.125 * price for price in prices])

"""The demo, its page in a real browser, and the examples, which run against it."""

import contextlib
import http.client
import json
import os
import re
import shlex
import subprocess
import sys
import types
from pathlib import Path

import pytest
from program import ENVIRONMENT, TOKEN, start, wait_until

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    token = tmp_path_factory.mktemp("demo") / "token"
    token.write_text(TOKEN)
    flags = [f"--{flag}=127.0.0.1:0" for flag in ["listen", "metrics", "http"]]
    with start("demo", *flags, "--admin-token-file", token) as process:
        try:
            shown = ""
            while "\ngrpcurl" not in shown:
                line = process.stdout.readline()
                assert line, process.stderr.read()
                shown += line
            http_address = re.search(r"shop at http://(\S+)/", shown)[1]
            yield types.SimpleNamespace(
                shown=shown, line=line, listen=line.split()[-2], http=http_address, token=token
            )
        finally:
            process.terminate()
        assert process.wait(timeout=60) == 0


def output(*command):
    return subprocess.check_output(command, env=ENVIRONMENT, text=True)


def test_the_demo_ends_with_a_line_that_works(demo):
    assert "are generated" in demo.shown and "Sleeping Bag" in demo.shown
    assert len(json.loads(output(*shlex.split(demo.line)))["items"]) == 3


def test_the_clients_in_python_and_cpp_print_tents(demo):
    for client in [[sys.executable, "-B", EXAMPLES / "client.py"], [os.environ["CPP_EXAMPLE"]]]:
        lines = output(*client, demo.listen, "P1003").splitlines()
        assert len(lines) == 4 and any(line.endswith("Tent") for line in lines)


@contextlib.contextmanager
def firefox():
    """Yields a function that sends a WebDriver command to a session."""
    tools = Path(os.environ["SPARE_TEST_TOOLS"]) / "bin"
    env = ENVIRONMENT | {"LD_LIBRARY_PATH": str(tools.with_name("lib"))}
    command = [tools / "geckodriver", "--port=0", "--websocket-port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as driver:
        address = driver.stdout.readline().split()[-1]

        def send(method, path, body=None):
            with contextlib.closing(http.client.HTTPConnection(address)) as connection:
                connection.request(method, path, None if body is None else json.dumps(body))
                reply = connection.getresponse()
                value = json.load(reply)["value"]
            assert reply.status == 200, value
            return value

        options = {
            "binary": str(tools / "FirefoxApp/firefox"),
            "args": ["-headless"],
            "prefs": {"network.dns.disabled": True, "network.proxy.type": 0},  # No other host.
        }
        try:
            wanted = {"alwaysMatch": {"moz:firefoxOptions": options}}
            root = "/session/" + send("POST", "/session", {"capabilities": wanted})["sessionId"]
            try:
                yield lambda path, body=None: send(
                    "GET" if body is None else "POST", root + path, body
                )
            finally:
                send("DELETE", root)
        finally:
            driver.terminate()


def test_clicking_through_the_page_changes_the_recommendations_and_their_reasons(demo):
    with firefox() as browser:

        def act(xpath, action="click", **body):
            (element,) = browser("/element", {"using": "xpath", "value": xpath}).values()
            browser(f"/element/{element}/{action}", body)

        def await_list(holds):
            script = (
                "return [...document.querySelectorAll('#recommended button')].map(b => b.innerText)"
            )

            def is_shown():
                shown = browser("/execute/sync", {"script": script, "args": []})
                return len(shown) == 8 and holds(shown)

            wait_until(is_shown)

        browser("/url", {"url": f"http://{demo.http}/"})
        await_list(lambda shown: all("Recently popular" in text for text in shown))
        act("//button[text()='Coffee']")
        act("//button[text()='Grinder']")
        act("//*[@id='products']/button[text()='Mokko Pro Grinder']")
        await_list(lambda shown: all("the Mokko Pro Grinder" in text for text in shown))
        act("//*[@id='cap']")
        await_list(lambda shown: sum(text.startswith("Mokko") for text in shown) == 2)
        act("//*[@id='price']", "value", text="30")
        await_list(lambda shown: all(float(re.search(r"· (\S+)", t)[1]) <= 30 for t in shown))
        act("//*[@id='clear']")
        await_list(lambda shown: all("Recently popular" in text for text in shown))

        browser("/refresh", {})
        await_list(lambda shown: all("Recently popular" in text for text in shown))
        act("//*[@id='products']/button[text()='Fellmark Classic Tent']")
        act("//button[text()='Add to the cart']")
        await_list(lambda shown: all("Tent ·" not in t for t in shown) and "Bought" in str(shown))
        act("//button[text()='Similar']")
        await_list(lambda shown: all("Tent ·" in text for text in shown))
        act("//button[text()='Coffee']")
        act("//button[text()='Coffee Beans']")
        act("//*[@id='products']/button[text()='Mokko Classic Coffee Beans']")
        act("//button[text()='Add to the cart']")
        act("//*[@id='buy']")
        act("//*[@id='return']")
        await_list(lambda shown: "Beans" in shown[0] and "You bought it before" in shown[0])
        act("//button[text()='Running']")
        act("//button[text()='Trail Shoes']")
        act("//*[@id='products']/button[text()='Kestra Plus Trail Shoes']")
        act("//button[text()='Similar']")
        await_list(lambda shown: all("Shoes, size 4" in text for text in shown))


def test_each_pages_request_in_the_manual_gets_four_items(demo):
    page = (EXAMPLES.parent / "docs/shop.md").read_text()
    calls = re.findall(r"curl \S+(/v1/r\w+) -d '(.*?)'", page, re.DOTALL)
    assert len(calls) == 7
    for path, body in calls:
        reply = json.loads(output("curl", "-sS", demo.http + path, "-d", body))
        assert (len(reply["items"]), reply["unknown_item_ids"]) == (4, [])


def test_the_curl_and_grpcurl_lines_work(demo):
    replies = output(EXAMPLES / "curl.sh", demo.http, demo.token).splitlines()
    assert [len(json.loads(reply).get("items", [])) for reply in replies] == [4, 4, 3, 0]
    shown = output(EXAMPLES / "grpcurl.sh", demo.listen, demo.token)
    assert "REASON_GRAPH_PATH" in shown and '"trained": true' in shown and "available" not in shown

"""The demo, the console in a real browser, and the examples, which run against it."""

import functools
import http.server
import json
import os
import re
import shlex
import subprocess
import sys
import threading
import types
from pathlib import Path

import pytest
from browser import firefox
from program import ENVIRONMENT, TOKEN, serving, start, wait_until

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
    assert "more revenue per visitor than" in demo.shown and "Warning" not in demo.shown
    assert len(json.loads(output(*shlex.split(demo.line)))["items"]) == 3


def test_the_clients_in_python_and_cpp_print_tents(demo):
    for client in [[sys.executable, "-B", EXAMPLES / "client.py"], [os.environ["CPP_EXAMPLE"]]]:
        lines = output(*client, demo.listen, "P1003").splitlines()
        assert len(lines) == 4 and any(line.endswith("Tent") for line in lines)


def test_the_console_compares_strategies_and_placements_for_a_shopper(demo):
    with firefox() as browser:

        def await_column(place, holds):
            browser.await_texts(f"#columns section:nth-child({place}) li", holds)

        def find(words, name):
            browser.act("//*[@id='query']", "clear")
            browser.act("//*[@id='query']", "value", text=words)
            browser.await_texts("#found .name", lambda names: names == [name])

        browser.open(f"http://{demo.http}/")
        await_column(1, lambda shown: all("Recently popular" in text for text in shown))
        find("tent CLASSIC fellm", "Fellmark Classic Tent")
        browser.act("//*[@id='found']//button[text()='Add to cart']")
        await_column(2, lambda shown: all(re.search(r"Tent\n+[\d.]+ · ", text) for text in shown))
        await_column(3, lambda shown: "× with Fellmark Classic Tent" in shown[0])
        browser.act("//button[text()='cart']")
        await_column(4, lambda shown: len(shown) == 4 and "Pinned" in shown[1])
        browser.act("//button[text()='product: best sellers']")
        await_column(4, lambda shown: len(shown) == 8 and "Recently popular" in shown[0])

        browser.act("//*[@id='clear']")
        find("mokko classic beans", "Mokko Classic Coffee Beans")
        browser.act("//*[@id='found']//button[text()='Add to cart']")
        for button in ["Buy the cart", "Come back another day", "Buy again"]:
            browser.act(f"//button[text()='{button}']")
        await_column(4, lambda shown: "Beans" in shown[0] and "Bought before" in shown[0])

        browser.open(f"http://{demo.http}/report")
        browser.await_texts(".verdict", lambda texts: "more revenue per visitor" in texts[0])


def test_the_console_keeps_text_as_text_and_loads_only_web_images(store, admin, tmp_path):
    markup = "Öl <img src=x onerror=document.title='run'>"
    (tmp_path / "a.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
    )
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as images,
        serving(store, *admin, "--shown-log", tmp_path / "shown") as server,
        firefox() as browser,
    ):
        threading.Thread(target=images.serve_forever, daemon=True).start()
        good = f"http://127.0.0.1:{images.server_port}/a.svg"
        addresses = [good, "javascript:document.title='run'", "data:image/png,x", "/healthz"]
        items = [
            {"item_id": f"<i>{n}", "attributes": {"name": markup, "image": address}}
            for n, address in enumerate(addresses)
        ]
        server.call("update-items", items=items)
        browser.open(f"http://{server.http}/")
        browser.act("//*[@id='query']", "value", text="öL")
        browser.await_texts("#found .name", lambda names: names == [markup] * 4)
        browser.act("//*[@id='found']//button[text()='View']")
        browser.await_texts("#session button", lambda texts: markup in texts[0])
        loaded = "return [...new Set([...document.images].map(i => i.src + i.naturalWidth))]"
        wait_until(lambda: browser.run(loaded) == [f"{good}9"])
        assert browser.run("return [document.title, document.querySelector('i')]") == [
            "spare console",
            None,
        ]
        images.shutdown()
    assert (tmp_path / "shown").read_text() == ""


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

"""A real browser."""

import contextlib
import http.client
import json
import os
import subprocess
from pathlib import Path

from program import ENVIRONMENT, wait_until


class Browser:
    def __init__(self, send):
        self.send = send

    def open(self, url):
        self.send("/url", {"url": url})

    def run(self, script):
        return self.send("/execute/sync", {"script": script, "args": []})

    def act(self, xpath, action="click", **body):
        """Waits for the element."""
        (element,) = self.send("/element", {"using": "xpath", "value": xpath}).values()
        self.send(f"/element/{element}/{action}", body)

    def await_texts(self, selector, holds):
        script = f"return [...document.querySelectorAll('{selector}')].map(e => e.innerText)"
        wait_until(lambda: (texts := self.run(script)) and holds(texts))


@contextlib.contextmanager
def firefox():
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
            wanted = {
                "alwaysMatch": {"moz:firefoxOptions": options, "timeouts": {"implicit": 60000}}
            }
            root = "/session/" + send("POST", "/session", {"capabilities": wanted})["sessionId"]
            try:
                yield Browser(
                    lambda path, body=None: send(
                        "GET" if body is None else "POST", root + path, body
                    )
                )
            finally:
                send("DELETE", root)
        finally:
            driver.terminate()

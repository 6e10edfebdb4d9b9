"""A product page with a panel of recommendations.

Usage: product_page.py SPARE_HTTP_ADDRESS PORT, and then open http://127.0.0.1:PORT/product/P0
"""

import json
import sys
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote
from urllib.request import urlopen


def panel(viewed: list[str]) -> str:
    request = {
        "session": {"events": [{"item_id": item} for item in viewed]},
        "k": 4,
        "return_attributes": ["name"],
    }
    try:
        url = f"http://{sys.argv[1]}/v1/recommend"
        with urlopen(url, json.dumps(request).encode(), timeout=1) as reply:
            items = json.load(reply)["items"]
    except OSError:
        return ""  # The page is still of use without its panel.
    return "<h2>You may also like</h2>" + "".join(
        f'<p><a href="/product/{quote(item["item_id"], safe="")}">'
        f"{escape(item['attributes'].get('name', item['item_id']))}</a>"
        for item in items
    )


class Page(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if not self.path.startswith("/product/"):
            return self.send_error(404)
        product = unquote(self.path.removeprefix("/product/"))
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("viewed")
        earlier = [unquote(item) for item in cookie.value.split("|")] if cookie else []
        viewed = [*earlier, product][-50:]

        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Set-Cookie", "viewed=" + "|".join(quote(v, safe="") for v in viewed))
        self.end_headers()
        self.wfile.write(f"<h1>{escape(product)}</h1>{panel(viewed)}".encode())


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Page)
print(f"http://127.0.0.1:{server.server_port}/product/P0", flush=True)
server.serve_forever()

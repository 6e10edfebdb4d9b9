"""Writes a store from a generated log, with the replies that it gives.

Usage: write.py PROGRAM FOLDER
"""

import json
import os
import sys
import tempfile
from pathlib import Path

os.environ["PROGRAM_UNDER_TEST"] = sys.argv[1]
sys.path.append(str(Path(__file__).resolve().parent.parent / "e2e"))
from program import TOKEN, serving, session, spare, write_shop  # noqa: E402

store = Path(sys.argv[2])
with tempfile.TemporaryDirectory() as name:
    shop = Path(name)
    write_shop(shop)
    with open(shop / "items.csv", "a") as items:
        items.write("listed,Product listed,b3\n")
    (shop / "token").write_text(TOKEN)
    settings = ["--set=dimensions=4", "--set=attention=2"]
    spare("train", shop / "later.csv", "--items", shop / "items.csv", "--store", store, *settings)
    pin = {"item_id": "item 9", "position": 2}
    arms = [{"name": "a", "share": 50, "pins": []}, {"name": "b", "share": 50}]
    home = {"name": "home", "k": 3, "pins": [pin], "experiment": {"name": "e", "arms": arms}}
    (shop / "file").write_text(json.dumps({"blocked_item_ids": ["NA"], "placements": [home]}))
    spare("placements", "set", shop / "file", "--store", store)
    with (
        serving(store, "--admin-token-file", shop / "token") as server,
        open(store / "replies.jsonl", "w") as replies,
    ):
        server.call(
            "update-items",
            items=[
                {"item_id": "1e5", "available": False},
                {"item_id": "live", "attributes": {"tags": "b5"}},
            ],
        )
        only_b5 = {"conditions": [{"attribute": "tags", "any_of": ["b5"]}]}
        for request in [
            {"k": 3},
            {"session": session("007"), "k": 3, "explain": True, "return_attributes": ["name"]},
            {"session": session("item 5", "item 7"), "k": 3, "include_session_items": True},
            {"session": session("listed"), "k": 2},
            {"session": session("item 45", "live"), "k": 3, "filter": only_b5},
            *({"placement": "home", "routing_key": key} for key in "123"),
        ]:
            print(json.dumps([request, server.call("recommend", **request)["items"]]), file=replies)
for path in [*store.rglob(".lock"), store / "state/db/LOCK"]:
    path.unlink()

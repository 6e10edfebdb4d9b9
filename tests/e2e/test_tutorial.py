"""Runs the commands of the tutorial, and of the pages that go on from it, on free ports."""

import os
import re
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from pathlib import Path

from program import ENVIRONMENT

ROOT = Path(__file__).resolve().parents[2]
STOP = "kill $(jobs -p); wait\n"


def blocks(page):
    text = (ROOT / f"docs/{page}.md").read_text()
    return re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_tutorial_works_as_written(tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text()
    experiment, report = blocks("experiments")
    script = "".join(
        [
            *blocks("tutorial"),
            STOP,
            *blocks("placements"),
            experiment,
            *blocks("events"),
            report,
        ]
    )
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
        ports = dict(
            zip(["8080", "8000", "50051"], [str(s.getsockname()[1]) for s in sockets], strict=True)
        )
    script = re.sub("|".join(ports), lambda port: ports[port[0]], script)
    program = Path(os.environ["PROGRAM_UNDER_TEST"])
    env = ENVIRONMENT | {
        "PATH": f"{program.parent}:{ENVIRONMENT['PATH']}",
        "EXAMPLES": str(ROOT / "examples"),
        "SPARE_LISTEN": f"127.0.0.1:{ports['50051']}",
        "SPARE_METRICS": "127.0.0.1:0",
    }
    with (
        open(tmp_path / "output", "w") as output,
        subprocess.Popen(
            ["bash", "-ec", script], cwd=tmp_path, env=env, stdout=output, start_new_session=True
        ) as shell,
    ):
        try:
            assert shell.wait(timeout=300) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGTERM)
    shown = (tmp_path / "output").read_text()

    assert re.search(r"^kept .*$", text, re.MULTILINE)[0] in shown
    shown, later = shown.split("Stored the placements", 1)
    assert re.search(r"2  P15 .* pinned", later) and "event_ids" in later
    assert "too early" in (tmp_path / "report.html").read_text()
    before, after = shown.split("<h1>P0</h1>")[1:]
    assert before.count("<a href") == after.count("<a href") == 4
    assert "Basic Sleeping Bag" in before and "Basic Sleeping Bag" not in after

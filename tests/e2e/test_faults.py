import random
import resource
import signal
import subprocess
import time

from program import ENVIRONMENT, PROGRAM, spare, spare_json, start


def test_a_trainer_killed_while_publishing_leaves_a_whole_current_version(shop, tmp_path):
    train = ["train", shop / "events.csv", "--store", tmp_path, "--model", "item-knn"]
    staging = tmp_path / ".staging"
    rng = random.Random(1)
    interrupted = 0
    for attempt in range(8):
        previous = spare_json(*train)["version"]
        assert not staging.exists()
        with start(*train) as trainer:
            while trainer.poll() is None and not staging.exists():
                pass
            time.sleep(rng.random() * 0.005 * attempt)  # Varies where the kill lands.
            trainer.kill()
        listing = spare_json("models", "list", "--store", tmp_path)
        assert listing["current"] in (previous, listing["versions"][-1]["version"])
        interrupted += listing["current"] == previous
    assert interrupted > 0
    spare("models", "verify", "--store", tmp_path)


def test_a_failed_write_leaves_the_previous_version_current(shop, tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    train = ["train", shop / "events.csv", "--store", tmp_path, "--model", "item-knn"]
    previous = spare_json(*train)["version"]
    failed = subprocess.run(
        [PROGRAM, *train],
        preexec_fn=limit_file_size,
        env=ENVIRONMENT,
        capture_output=True,
        check=False,
    )
    assert failed.returncode == 1 and b"File too large" in failed.stderr
    verified = spare_json("models", "verify", "--store", tmp_path)["versions"]
    assert [entry["version"] for entry in verified] == [previous]

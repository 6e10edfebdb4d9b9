"""Training on one core and on two: the time that the whole command takes, and the accuracy."""

from harness import Split, print_table, run_once, standard_split, train
from strategies import RETAIL

SPLITS = [
    standard_split("retailrocket"),
    Split("online-retail", RETAIL, RETAIL, "all"),
]


def row(split: Split) -> list[str]:
    """A log without a test file is judged on the sessions that the trainer held out."""
    times, cpu_times, rates = [], [], []
    for threads in [1, 2]:
        store, trained = train(split, threads=threads)
        times.append(trained["wall_seconds"])
        cpu_times.append(trained["cpu_seconds"])
        flags = ["--store", store, "--targets", split.targets, "--k=20", "--device=cpu"]
        result = (
            trained["held_out"][0]
            if split.test == split.train
            else run_once(store / "cores.json", "eval", split.test, *flags)
        )
        rates.append(100 * result["hit_rate"]["20"])
    return [
        split.name,
        " / ".join(f"{took:.1f}" for took in times),
        f"{times[0] / times[1]:.2f}×",
        f"{cpu_times[1] / cpu_times[0]:.2f}×",
        " / ".join(f"{rate:.2f}" for rate in rates),
    ]


if __name__ == "__main__":
    header = ["", "seconds on one / two cores", "speed", "CPU time", "hit rate at 20"]
    print_table(header, [row(split) for split in SPLITS])

"""New products: a split with 5% of its items withheld, and known only from the item file.

The arguments are the split, by default diginetica, and `held-out`, which makes the newest training
sessions stand in for the test file.
"""

import csv
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from harness import WORK, Split, print_table, run_once, standard_split, train, workers

Sessions = list[list[str]]


def read(path: Path) -> Sessions:
    return [line.split() for line in path.read_text().splitlines()]


def write(path: Path, sessions: Sessions) -> Path:
    path.write_text("".join(" ".join(session) + "\n" for session in sessions))
    return path


def category_hit_rate(examples: Sessions, sessions: Sessions, category: dict[str, str]) -> float:
    """Of showing the 20 items of the first item's category that are in the most sessions."""
    ranked = defaultdict(list)
    for item, _ in Counter(
        item for session in sessions for item in dict.fromkeys(session)
    ).most_common():
        ranked[category.get(item)].append(item)
    return sum(target in ranked[category[first]][:20] for first, target in examples) / len(examples)


def main(split: str, held_out: bool) -> None:
    source = standard_split(split)
    sessions, test = read(source.train), read(source.test)
    if held_out:
        sessions, newest = sessions[:-8000], sessions[-8000:]
        test = [session[:end] for session in newest for end in range(2, len(session) + 1)]
    with open(source.train.parent / "items.csv") as file:
        header, *rows = csv.reader(file)
    category = {
        row[0]: row[header.index("category")] if "category" in header else "" for row in rows
    }
    withheld = set(random.Random(1).sample(sorted(category), len(category) // 20))
    sessions = [[item for item in session if item not in withheld] for session in sessions]

    work = WORK / f"new-items-{split}{'-held-out' * held_out}"

    def trained(name: str) -> Path:
        (work / name).mkdir(parents=True, exist_ok=True)
        with open(work / name / "items.csv", "w") as file:
            csv.writer(file).writerows(
                [header, *(r for r in rows if name == "listed" or r[0] not in withheld)]
            )
        log = write(work / name / "train.sessions", sessions)
        part = Split(f"{work.name}-{name}", log, source.test, "last")
        return train(part, "--items --check-sessions=0")[0]

    with workers() as pool:
        stores = list(pool.map(trained, ["absent", "listed"]))
    counts = Counter(item for session in sessions for item in session)
    rarest = {item for item, _ in counts.most_common()[-len(counts) // 10 :]}

    # Each pair of neighbours counts once, since the test file has every prefix.
    lone = [e[-2:] for e in test if len(e) > 1 and e[-2] in withheld and e[-1] != e[-2]]
    evaluation_sets = {
        "all examples": test,
        "examples without a withheld item": [e for e in test if withheld.isdisjoint(e)],
        "a withheld target that is not in the session": [
            e for e in test if e[-1] in withheld and e[-1] not in e[:-1]
        ],
        "a target among the rarest tenth of trained items": [e for e in test if e[-1] in rarest],
        "a session of one withheld item": lone,
    }
    table = []
    for number, (label, examples) in enumerate(evaluation_sets.items()):
        log = write(work / f"examples-{number}.sessions", examples)
        flags = ["--targets=last", "--k=20", "--threads=1", "--device=cpu"]
        results = [
            run_once(s / f"eval-{number}.json", "eval", log, "--store", s, *flags) for s in stores
        ]
        rates = [(r["discovery"] if number > 1 else r)["hit_rate"]["20"] for r in results]
        table.append([label, str(len(examples)), *(f"{100 * rate:.2f}" for rate in rates)])
    print_table(
        ["hit rate at 20, %", "examples", "withheld items absent", "listed in the item file"],
        table,
    )

    def popular(part: int) -> float:
        return category_hit_rate(lone, sessions[-len(sessions) // part :], category)

    shares = {"all": 1, "the newest quarter": 4, "the newest sixteenth": 16}
    print_table(
        ["a session of one withheld item", "its category's most popular"],
        [
            [
                f"counted over {label} of the sessions",
                f"{100 * popular(part):.2f}",
            ]
            for label, part in shares.items()
        ],
    )


if __name__ == "__main__":
    names = [word for word in sys.argv[1:] if word != "held-out"]
    main(names[0] if names else "diginetica", "held-out" in sys.argv)

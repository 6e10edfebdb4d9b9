"""Tunes RecBole's SASRec on one core, and prints its discovery hit rate at 10 as JSON.

Usage: recbole_sasrec.py SPLIT_FOLDER. The last item of every eighth training line is held out, and
chooses the settings and the epoch. Only the chosen model sees the test file.
"""

import copy
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from recbole.config import Config
from recbole.model.sequential_recommender import SASRec

LONGEST = 20
BATCH = 512
RATE = 0.003
PATIENCE = 2  # Epochs.
DROPOUTS = [0.3, 0.5]

Examples = list[list[int]]  # The last item of each is the target.


def in_parts(examples: Examples, size: int) -> Iterator[dict[str, torch.Tensor]]:
    """Examples of like length go together, so that little time is spent on padding."""
    examples = sorted(examples, key=len)
    for first in range(0, len(examples), size):
        part = examples[first : first + size]
        prefixes = [each[:-1][-LONGEST:] for each in part]
        width = len(prefixes[-1])
        yield {
            "item_id_list": torch.tensor([each + [0] * (width - len(each)) for each in prefixes]),
            "item_length": torch.tensor([len(prefix) for prefix in prefixes]),
            "item_id": torch.tensor([each[-1] for each in part]),
        }


@torch.no_grad()
def hit_rate(model: Any, examples: Examples) -> float:
    model.eval()
    hits = 0
    examples = sorted(examples, key=len)
    for n, part in enumerate(in_parts(examples, BATCH)):
        scores = model.full_sort_predict(part)
        for row, each in enumerate(examples[n * BATCH : (n + 1) * BATCH]):
            scores[row, [0, *each[:-1]]] = -torch.inf
        hits += int((scores.topk(10).indices == part["item_id"][:, None]).sum())
    return hits / len(examples)


def fit(items: int, dropout: float, examples: Examples, held_out: Examples) -> tuple[float, Any]:
    """Returns the best held-out hit rate, and the model of that epoch."""
    settings = {
        "MAX_ITEM_LIST_LENGTH": LONGEST,
        "hidden_dropout_prob": dropout,
        "attn_dropout_prob": dropout,
        "train_neg_sample_args": None,
        "use_gpu": False,
    }
    torch.manual_seed(1)
    config = Config(model="SASRec", dataset="shop", config_dict=settings)
    model = SASRec(config, SimpleNamespace(num=lambda _: items))
    optimiser = torch.optim.Adam(model.parameters(), RATE)
    best, stale = (0.0, model), 0
    while stale < PATIENCE:
        model.train()
        for batch in torch.split(torch.randperm(len(examples)), BATCH):
            optimiser.zero_grad()
            for part in in_parts([examples[i] for i in batch.tolist()], BATCH // 4):
                (model.calculate_loss(part) * len(part["item_id"]) / len(batch)).backward()
            optimiser.step()
        rate = hit_rate(model, held_out)
        print(f"dropout {dropout}: {100 * rate:.2f} held out", file=sys.stderr)
        best, stale = ((rate, copy.deepcopy(model)), 0) if rate > best[0] else (best, stale + 1)
    return best


def main(split: Path) -> None:
    numbers = {"": 0}  # RecBole pads with 0.
    train, test = (
        [
            [numbers.setdefault(item, len(numbers)) for item in line.split()]
            for line in (split / name).read_text().splitlines()
        ]
        for name in ["train.sessions", "test.sessions"]
    )
    examples = [
        line[:end]
        for n, line in enumerate(train)
        for end in range(2, len(line) + (0 if n % 8 == 0 else 1))
    ]
    fits = {dropout: fit(len(numbers), dropout, examples, train[::8]) for dropout in DROPOUTS}
    dropout = max(fits, key=lambda each: fits[each][0])
    result = {"dropout": dropout, "hit_rate": hit_rate(fits[dropout][1], test)}
    print(json.dumps(result | {"cpu_seconds": time.process_time()}))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.autograd.set_detect_anomaly(False)  # Importing RecBole turns it on, which is slow.
    main(Path(sys.argv.pop()))  # RecBole would read the argument as its own.

"""Trains one of RecBole's models on one core, and prints its test hit rate after each epoch.

Usage: recbole_training.py MODEL SPLIT_FOLDER SECONDS. The time is CPU time, and leaves out reading
the data and evaluating. It stops early once an epoch lowers the hit rate.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

import torch
from recbole.config import Config
from recbole.data import create_dataset
from recbole.data.utils import get_dataloader
from recbole.utils import get_model, get_trainer, init_seed

LONGEST = 20

# Small batches and high rates, since there is time for only a few epochs.
RATES = {"GRU4Rec": 0.003, "SRGNN": 0.002}


def write_examples(sessions: Path, out: Path, every_prefix: bool) -> None:
    with out.open("w") as file:
        print("session_id:token\titem_id_list:token_seq\titem_id:token", file=file)
        for number, line in enumerate(sessions.read_text().splitlines()):
            items = line.split()
            for end in range(1 if every_prefix else len(items) - 1, len(items)):
                print(number, " ".join(items[:end][-LONGEST:]), items[end], sep="\t", file=file)


def main(name: str, split: Path, seconds: float) -> None:
    Path("shop").mkdir()
    write_examples(split / "train.sessions", Path("shop/shop.train.inter"), True)
    write_examples(split / "test.sessions", Path("shop/shop.test.inter"), False)
    settings = {
        "data_path": ".",
        "USER_ID_FIELD": "session_id",
        "load_col": None,
        "benchmark_filename": ["train", "test"],
        "alias_of_item_id": ["item_id_list"],
        "MAX_ITEM_LIST_LENGTH": LONGEST,
        "train_neg_sample_args": None,
        "train_batch_size": 512,
        "eval_batch_size": 512,
        "learning_rate": RATES[name],
        "metrics": ["Hit", "MRR"],
        "topk": [20],
        "valid_metric": "Hit@20",
        "use_gpu": False,
    }
    config = Config(model=name, dataset="shop", config_dict=settings)
    init_seed(1, False)
    torch.set_num_threads(1)
    examples, test_examples = create_dataset(config).build()
    batches = get_dataloader(config, "train")(config, examples, None, shuffle=True)
    test_loader = get_dataloader(config, "test")(config, test_examples, None, shuffle=False)
    trainer = get_trainer(config["MODEL_TYPE"], name)(config, get_model(name)(config, examples))
    torch.autograd.set_detect_anomaly(False)  # Importing RecBole turns it on, which is slow.

    spent, epoch, best = 0.0, 0, 0.0
    while spent < seconds:
        start = time.process_time()
        trainer._train_epoch(batches, epoch)
        spent, epoch = spent + time.process_time() - start, epoch + 1
        figures = trainer.evaluate(test_loader, load_best_model=False)
        result = {"epoch": epoch, "seconds": spent, "hit_rate": float(figures["hit@20"])}
        print(json.dumps(result | {"mrr": float(figures["mrr@20"])}), flush=True)
        if result["hit_rate"] < best:
            break
        best = result["hit_rate"]


if __name__ == "__main__":
    _, model, folder, limit = sys.argv
    del sys.argv[1:]  # RecBole would read them as its own.
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(model, Path(folder), float(limit))

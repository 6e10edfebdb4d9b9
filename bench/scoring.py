"""The int8 scan against LibTorch, on vectors trained on RetailRocket."""

import subprocess
import sys

from harness import BUILD, standard_split, train

if __name__ == "__main__":
    split = standard_split("retailrocket")
    store, _ = train(split)
    sys.exit(subprocess.call([BUILD / "bench/scoring_bench", store, split.test]))

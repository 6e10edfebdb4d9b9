"""An exported first stage in stock PyTorch."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

EVENTS = 50
jit: Any = torch.jit  # It has no types.


class FirstStage:
    def __init__(self, folder: Path) -> None:
        torch.set_num_threads(1)
        self.ids: list[str] = json.loads((folder / "item_ids.json").read_text())
        self.places = {item: place for place, item in enumerate(self.ids)}
        values = np.fromfile(folder / "item_vectors.f32", np.float32)
        self.vectors = torch.from_numpy(values).view(len(self.ids), -1)
        self.columns = self.vectors.t().contiguous()
        self.encoder = jit.freeze(jit.load(folder / "encoder.pt").eval())
        self.scores = torch.empty(64, len(self.ids))

    def read(self, session: Sequence[str]) -> list[int]:
        return [self.places[item] for item in session if item in self.places][-EVENTS:] or [0]

    def encode(self, sessions: Sequence[Sequence[int]]) -> torch.Tensor:
        events = torch.tensor(list(chain.from_iterable(sessions)))
        with torch.inference_mode(), jit.optimized_execution(False):
            encoded: torch.Tensor = self.encoder(
                self.vectors[events], torch.tensor(list(map(len, sessions)))
            )
        return encoded

    def recommend(self, sessions: Sequence[Sequence[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """The scores and places of the best 20 outside each session."""
        scores = torch.mm(self.encode(sessions), self.columns, out=self.scores[: len(sessions)])
        rows = [row for row, session in enumerate(sessions) for _ in session]
        scores.numpy()[rows, list(chain.from_iterable(sessions))] = -np.inf
        best, places = scores.topk(20)
        return best, places

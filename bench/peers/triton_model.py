"""The first stage for Triton's Python backend, the only one in NVIDIA's wheel.

It takes and gives items as numbers, which spares it the ids.
"""

import os
from pathlib import Path
from typing import Any

import triton_python_backend_utils as triton
from first_stage import FirstStage


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        self.model = FirstStage(Path(os.environ["EXPORTED"]))

    def execute(self, requests: list[Any]) -> list[Any]:
        sessions = [request.inputs()[0].as_numpy()[0].tolist() for request in requests]
        scores, places = (part.numpy() for part in self.model.recommend(sessions))
        return [
            triton.InferenceResponse(
                [
                    triton.Tensor("scores", scores[n : n + 1]),
                    triton.Tensor("items", places[n : n + 1]),
                ]
            )
            for n in range(len(requests))
        ]

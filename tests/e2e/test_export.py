import json
import struct

import pytest
import torch
from program import spare, spare_json

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def read_safetensors(path):
    data = path.read_bytes()
    (size,) = struct.unpack("<Q", data[:8])
    body = data[8 + size :]
    return {
        name: torch.frombuffer(
            bytearray(body[slice(*entry["data_offsets"])]), dtype=torch.float32
        ).view(entry["shape"])
        for name, entry in json.loads(data[8 : 8 + size]).items()
    }


def test_stock_pytorch_and_the_papers_equations_give_the_served_scores(shop, tmp_path):
    store = tmp_path / "store"
    spare("train", shop / "events.csv", "--store", store, "--set", "second_stage=0")
    spare("models", "export", "--store", store, "--out", tmp_path)
    ids = json.loads((tmp_path / "item_ids.json").read_text())
    raw = bytearray((tmp_path / "item_vectors.f32").read_bytes())
    vectors = torch.frombuffer(raw, dtype=torch.float32).view(len(ids), -1)
    session = ["007", "item 5", "007", "NA"]
    h = vectors[[ids.index(i) for i in session]]

    encoded = torch.jit.load(tmp_path / "encoder.pt")(torch.cat([h[:1], h]), torch.tensor([1, 4]))[
        1
    ]
    served = spare_json("recommend", *session, "--store", store)["items"]
    assert len(served) == 20
    for item in served:
        assert item["score"] == pytest.approx(
            float(vectors[ids.index(item["item_id"])] @ encoded), abs=1e-4
        )

    w = read_safetensors(tmp_path / "encoder.safetensors")
    placed = torch.tanh(h @ w["w1"] + w["positions"][[3, 2, 1, 0]])
    attention = torch.sigmoid(placed @ w["w2"] + h.mean(0) @ w["w3"] + w["b2"]) @ w["q"]
    summed = (attention * h).sum(0)
    assert torch.allclose(encoded, w["scale"] * summed / summed.norm(), atol=1e-4)


def test_the_ranker_loads_too_and_matches_its_weights(shop, tmp_path):
    spare("models", "export", "--store", shop / "store", "--out", tmp_path)
    w = read_safetensors(tmp_path / "ranker.safetensors")
    x = torch.randn(5, len(w["direct"]), generator=torch.Generator().manual_seed(1))
    hidden = ((x @ w["w1"] + w["b1"]).relu() @ w["w2"] + w["b2"]).relu()
    assert torch.allclose(
        torch.jit.load(tmp_path / "ranker.pt")(x), x @ w["direct"] + hidden @ w["w3"], atol=1e-4
    )

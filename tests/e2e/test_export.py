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


def read_vectors(path, ids):
    return torch.frombuffer(bytearray(path.read_bytes()), dtype=torch.float32).view(len(ids), -1)


def test_stock_pytorch_and_the_papers_equations_give_the_served_scores(shop, tmp_path):
    store = tmp_path / "store"
    spare("train", shop / "events.csv", "--store", store, "--set", "second_stage=0")
    spare("models", "export", "--store", store, "--out", tmp_path)
    ids = json.loads((tmp_path / "item_ids.json").read_text())
    vectors = read_vectors(tmp_path / "item_vectors.f32", ids)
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


def srgnn_as_published(w, items, x, sides, t, last_in_sum):
    """One session, with dense adjacency matrices."""
    nodes = sorted(set(items))
    at = [nodes.index(item) for item in items]
    h = x[[items.index(node) for node in nodes]]
    edges = torch.zeros(len(nodes), len(nodes))
    edges[at[:-1], at[1:]] = 1
    a_in, a_out = (m / m.sum(1, keepdim=True).clamp_min(1) for m in (edges.T, edges))
    a = torch.cat([a_in @ (h @ w["w_in"] + w["b_in"]), a_out @ (h @ w["w_out"] + w["b_out"])], 1)
    i_r, i_z, i_n = ((a + w["b_messages"]) @ w["w_ih"].T + w["b_ih"]).chunk(3, 1)
    h_r, h_z, h_n = (h @ w["w_hh"].T + w["b_hh"]).chunk(3, 1)
    z = torch.sigmoid(i_z + h_z)
    v = (z * h + (1 - z) * torch.tanh(i_n + torch.sigmoid(i_r + h_r) * h_n))[at]
    alpha = torch.sigmoid(v[-1] @ w["w1"] + v @ w["w2"] + w["c"]) @ w["q"]
    parts = [v[-1], (alpha * v).sum(0), *sides]
    if t:
        summed = v if last_in_sum else v[:-1]
        cosines = summed @ v[-1] / summed.norm(dim=1) / v[-1].norm()
        orders = torch.exp(torch.arange(1, len(summed) + 1) / t)
        parts.append(torch.softmax(cosines * orders, 0) @ summed)
    return torch.cat(parts) @ w["w3"] + w["b3"]


@pytest.mark.parametrize(
    ("model", "side", "t", "last_in_sum"),
    [
        ("srgnn", "none", 0, 1),
        ("srgnn-si", "last", 0, 1),
        ("srgnn-aw", "mean", 4, 1),
        ("srgnn-aw", "none", 2, 0),
    ],
)
def test_srgnn_and_its_variants_follow_their_papers(shop, tmp_path, model, side, t, last_in_sum):
    settings = ["epochs=0.3", f"side={side}", f"t={t or 4}", f"last_in_sum={last_in_sum}", "p=6"]
    flags = ["--store", tmp_path / "store", "--items", shop / "items.csv", "--model", model]
    spare("train", shop / "events.csv", *flags, *(f"--set={setting}" for setting in settings))
    spare("models", "export", *flags[:2], "--out", tmp_path)
    ids = json.loads((tmp_path / "item_ids.json").read_text())
    vectors = read_vectors(tmp_path / "item_vectors.f32", ids)
    inputs = vectors
    if side != "none":
        inputs = torch.cat([vectors, read_vectors(tmp_path / "side_vectors.f32", ids)], 1)
    w = read_safetensors(tmp_path / "encoder.safetensors")
    module = torch.jit.load(tmp_path / "encoder.pt")

    for session in [["7"], ["item 9", "007", "NA", "007", "007", "7", "NA"]]:
        items = [ids.index(i) for i in session[-6:]]
        own = inputs[items, vectors.size(1) :]
        sides = {"none": [], "last": [own[-1]], "mean": [own.mean(0)]}[side]
        expected = srgnn_as_published(w, items, vectors[items], sides, t, last_in_sum)
        batch = torch.tensor([items[0], 3, *items])
        encoded = module(inputs[batch], torch.tensor([2, len(items)]), batch)[1]
        assert torch.allclose(encoded, expected, atol=1e-4)
        best = spare_json("recommend", *session, *flags[:2])["items"][0]
        logit = float(vectors[ids.index(best["item_id"])] @ expected)
        assert best["score"] == pytest.approx(logit, abs=1e-4)

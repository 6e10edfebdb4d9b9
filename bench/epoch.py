"""An epoch of spare-paper on Tmall against the same step in plain PyTorch, and what mining adds."""

import itertools
import json
import subprocess
import tempfile
import time
from collections import Counter
from statistics import median

import torch
from harness import PROGRAM, print_table, standard_split
from torch import Tensor, nn
from torch.nn import functional

BATCH, WIDTH, EVENTS = 100, 100, 50
MU, W_Z, DROPOUT, BETA, K, TAU = 190, 16, 0.4, 0.2, 8, 0.2
SHARE = 0.02  # Of an epoch, which is timed and scaled up.
ROUNDS = 3


def paper_graph(sessions: list[list[int]], items: int) -> Tensor:
    """At this limit no path of two edges is kept, so there is no search."""
    counts = Counter(pair for session in sessions for pair in itertools.pairwise(session))
    counts.update((item, item) for item in range(items))
    least = max(counts.values()) + 1 - MU
    kept = {(a, b): float(n) for (a, b), n in counts.items() if a == b or n >= least}
    ends, weights = torch.tensor(list(kept)).T, torch.tensor(list(kept.values()))
    scales = torch.zeros(items).index_add(0, ends[0], weights).rsqrt()
    return torch.sparse_coo_tensor(ends, weights * scales[ends].prod(0)).coalesce()


class Peer(nn.Module):
    """The paper's equations as they would usually be written, with padded batches."""

    def __init__(self, graph: Tensor) -> None:
        super().__init__()
        self.graph = graph
        self.items = nn.Parameter(torch.empty(graph.size(0), WIDTH).uniform_(-0.1, 0.1))
        self.positions = nn.Embedding(EVENTS, WIDTH)
        self.w1 = nn.Linear(2 * WIDTH, WIDTH, bias=False)
        self.w2 = nn.Linear(WIDTH, WIDTH)
        self.w3 = nn.Linear(WIDTH, WIDTH, bias=False)
        self.q = nn.Linear(WIDTH, 1, bias=False)

    def forward(self, newest_first: Tensor, targets: Tensor, contrasts: Tensor) -> Tensor:
        vectors = functional.normalize(torch.sparse.mm(self.graph, self.items))
        mask = (newest_first >= 0).unsqueeze(2)
        width = newest_first.size(1)
        read = functional.embedding(torch.cat([newest_first.clamp_min(0), contrasts], 1), vectors)
        h = functional.dropout(read[:, :width], DROPOUT) * mask
        positions = self.positions.weight[:width].expand_as(h)
        placed = torch.tanh(self.w1(torch.cat([h, positions], 2)))
        context = self.w3(h.sum(1) / mask.sum(1)).unsqueeze(1)
        attention = self.q(torch.sigmoid(self.w2(placed) + context))
        z = W_Z * functional.normalize((attention * h).sum(1))

        sums = z.unsqueeze(1) + read
        psi = functional.cosine_similarity(sums[:, :1], sums[:, width:], 2) / TAU
        contrastive = (psi.logsumexp(1) - psi[:, : K + 1].logsumexp(1)).sum()
        return functional.cross_entropy(z @ vectors.T, targets) + BETA * contrastive


def peer_seconds(graph: Tensor, examples: list[list[int]], threads: int) -> float:
    """Its batches are ready before the clock starts, and it does no mining."""
    torch.set_num_threads(threads)
    batches = []
    for _ in range(3 + int(SHARE * len(examples) / BATCH)):
        chosen = [examples[i] for i in torch.randint(len(examples), [BATCH]).tolist()]
        prefixes = [torch.tensor(example[-2::-1][:EVENTS]) for example in chosen]
        padded = nn.utils.rnn.pad_sequence(prefixes, batch_first=True, padding_value=-1)
        targets = torch.tensor([example[-1] for example in chosen])
        batches.append((padded, targets, torch.randint(graph.size(0), [BATCH, 3 * K + 1])))
    peer = Peer(graph)
    optimiser = torch.optim.Adam(peer.parameters(), 1e-3, weight_decay=1e-5, fused=True)
    times = []
    for batch in batches:
        times.append(time.perf_counter())
        optimiser.zero_grad()
        peer(*batch).backward()
        optimiser.step()
    return (time.perf_counter() - times[3]) / (len(times) - 3) * len(examples) / BATCH


def own_seconds(log: str, contrastive: str, threads: int) -> float:
    settings = [f"mu={MU}", f"epochs={SHARE}", f"contrastive={contrastive}"]
    settings += [f"w_z={W_Z}", f"dropout={DROPOUT}"]
    with tempfile.TemporaryDirectory() as store:
        train = [str(PROGRAM), "train", log, f"--store={store}", "--model=spare-paper"]
        train += ["--check-sessions=0", "--device=cpu", f"--threads={threads}"]
        subprocess.run(train + [f"--set={s}" for s in settings], check=True, capture_output=True)
        shown = subprocess.check_output([PROGRAM, "models", "show", f"--store={store}", "--json"])
    return float(json.loads(shown)["training"]["phases"][0]["seconds"]) / SHARE


def main() -> None:
    log = standard_split("tmall").train
    ids: dict[str, int] = {}
    lines = log.read_text().splitlines()
    sessions = [[ids.setdefault(item, len(ids)) for item in line.split()] for line in lines]
    examples = [session[:end] for session in sessions for end in range(2, len(session) + 1)]
    graph = paper_graph(sessions, len(ids))

    rows = []
    for threads in [1, 2]:
        rounds = [
            (
                peer_seconds(graph, examples, threads),
                own_seconds(str(log), "supervised", threads),
                own_seconds(str(log), "none", threads),
            )
            for _ in range(ROUNDS)
        ]
        peer, own, plain = map(median, zip(*rounds, strict=True))
        figures = [f"{peer:.0f}", f"{own:.0f}", f"{own / peer:.2f}", f"{own / plain - 1:+.0%}"]
        rows.append([str(threads), *figures])
    print_table(["threads", "PyTorch, s", "spare, s", "ratio", "mining and its loss add"], rows)


if __name__ == "__main__":
    main()

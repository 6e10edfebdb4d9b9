"""Checks that each folder includes only from lower layers, and only its own heavy libraries."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    ["core"],
    ["objects"],
    ["data", "graph", "scoring", "store"],
    ["models", "state"],
    ["recommend"],
    ["eval", "client", "server"],
    ["trainer"],
    ["cli"],
]
LAYER_OF = {folder: layer for layer, folders in enumerate(LAYERS) for folder in folders}

# The first part of a library's include paths, and the folders that may use it.
LIBRARIES = {
    "arrow": ["objects", "data", "state"],
    "boost": ["core", "state", "server"],
    "parquet": ["data"],
    "hwy": ["scoring"],
    "ATen": ["scoring", "models"],
    "c10": ["scoring", "models"],
    "torch": ["scoring", "models"],
    "rocksdb": ["store", "state"],
    "openssl": ["store", "state", "server"],
    "inja": ["eval"],
    "grpc": ["server"],
    "grpcpp": ["client", "server"],
    "prometheus": ["server", "trainer"],
    "opentelemetry": ["server"],
    "CLI": ["cli"],
    "indicators": ["cli"],
}


def faults(path: Path) -> Iterator[str]:
    folder = path.parts[0]
    if folder in ("tests", "bench", "examples"):
        return
    for included in re.findall(r'^#include [<"](\w+)/', path.read_text(), re.MULTILINE):
        if included != folder and LAYER_OF.get(included, -1) >= LAYER_OF[folder]:
            yield f"{path}: {included}/ is not in a lower layer"
        if folder not in LIBRARIES.get(included, [folder]):
            yield f"{path}: only {' and '.join(LIBRARIES[included])} may include {included}/"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults(Path(name))) or 0)

"""Checks that each folder includes only from lower layers, and only its own heavy libraries.

It also checks that no two headers define a type of one name, which the linker would mix up.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# From the lowest up. A file belongs to the longest of these that its path starts with.
LAYERS = [
    ["core/"],
    ["storage/objects/"],
    ["data/formats/", "graph/", "search/", "storage/versions/"],
    ["data/logs/", "search/gpu/", "storage/state/", "storage/logs/"],
    ["data/feeds/", "data/generated_shop", "catalog/"],
    ["models/"],
    ["models/nn/", "models/training/layers/"],
    ["models/training/"],
    ["models/baselines/", "models/spare/", "models/srgnn/", "models/shop/"],
    ["models/registry"],
    ["recommend/"],
    ["eval/", "report/", "server/runtime/", "cli/client/"],
    ["trainer/", "server/telemetry/"],
    ["server/api/"],
    ["server/transport/"],
    ["server/server"],
    ["cli/output/"],
    ["cli/flags/"],
    ["cli/commands/"],
    ["cli/"],
]
LAYER_OF = {part: layer for layer, parts in enumerate(LAYERS) for part in parts}

# The first part of a library's include paths, and the folders that may use it.
LIBRARIES = {
    "arrow": ("storage/objects/", "storage/state/", "data/formats/"),
    "boost": ("core/", "report/", "storage/state/", "server/transport/"),
    "expat.h": ("data/formats/",),
    "unicode": ("catalog/",),
    "parquet": ("data/formats/",),
    "hwy": ("search/", "models/nn/", "models/training/"),
    "ATen": ("search/", "models/"),
    "c10": ("search/", "models/"),
    "torch": ("search/", "models/nn/", "models/training/"),
    "rocksdb": ("storage/",),
    "openssl": ("storage/", "server/transport/"),
    "inja": ("eval/", "report/"),
    "grpc": ("server/transport/",),
    "grpcpp": ("cli/client/", "server/transport/"),
    "prometheus": ("server/telemetry/", "trainer/"),
    "opentelemetry": ("server/telemetry/",),
    "CLI": ("cli/",),
    "indicators": ("cli/output/",),
}


def part_of(path: str) -> str:
    return max((part for part in LAYER_OF if path.startswith(part)), key=len, default="")


def faults(path: str) -> Iterator[str]:
    if path.startswith(("tests/", "bench/", "examples/")):
        return
    own = part_of(path)
    if not own:
        yield f"{path}: its folder is in no layer; add it to {Path(__file__).name}"
        return
    for included in re.findall(r'^#include [<"](.+)[>"]', Path(path).read_text(), re.MULTILINE):
        other = part_of(included)
        if other and other != own and LAYER_OF[other] >= LAYER_OF[own]:
            yield f"{path}: {included} is not in a lower layer"
        library = included.split("/")[0]
        if not path.startswith(LIBRARIES.get(library, "")):
            yield f"{path}: only {' and '.join(LIBRARIES[library])} may include {library}/"


def clashes(paths: list[str]) -> Iterator[str]:
    homes: dict[str, str] = {}
    for path in (path for path in paths if path.endswith(".h")):
        for name in re.findall(r"^(?:class|struct) (\w+)[^;\n]*{", Path(path).read_text(), re.M):
            if homes.setdefault(name, path) != path:
                yield f"{path}: {homes[name]} defines {name} too"


if __name__ == "__main__":
    found = [fault for name in sys.argv[1:] for fault in faults(name)]
    sys.exit("\n".join([*found, *clashes(sys.argv[1:])]) or 0)

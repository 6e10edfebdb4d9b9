"""Starts the peers' servers on an exported first stage."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tritonclient.grpc import service_pb2

HERE = Path(__file__).parent
PACKAGES = Path(sysconfig.get_paths()["purelib"])
TRITON_METHOD = "/inference.GRPCInferenceService/ModelInfer"
TRITON_CONFIG = """
backend: "python"
max_batch_size: 64
input { name: "session" data_type: TYPE_INT32 dims: -1 allow_ragged_batch: true }
output { name: "scores" data_type: TYPE_FP32 dims: 20 }
output { name: "items" data_type: TYPE_INT64 dims: 20 }
instance_group { kind: KIND_CPU count: 1 }
dynamic_batching { max_queue_delay_microseconds: %d }
"""

# Keeps freed memory, as spare does, and uses huge pages.
MALLOC = {
    "GLIBC_TUNABLES": ":".join(
        f"glibc.malloc.{each}" for each in ["mmap_max=0", "trim_threshold=4000000000", "hugetlb=1"]
    )
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def running(
    command: Sequence[object], port: int, variables: dict[str, str]
) -> Iterator[tuple[str, int]]:
    with subprocess.Popen(
        list(map(str, command)),
        env={**os.environ, **MALLOC, **variables},
        stdout=subprocess.DEVNULL,
    ) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            else:
                sys.exit(f"{command[0]} did not start")
            yield f"127.0.0.1:{port}", server.pid
        finally:
            server.terminate()


def python_server(exported: Path) -> contextlib.AbstractContextManager[tuple[str, int]]:
    port = free_port()
    return running(
        [sys.executable, "-B", HERE / "python_server.py", exported, f"127.0.0.1:{port}"], port, {}
    )


@contextlib.contextmanager
def triton(exported: Path, delay_us: int, policy: str) -> Iterator[tuple[str, int]]:
    """Triton itself, without PyTriton's proxy, which would add a hop."""
    home, port = PACKAGES / "pytriton/tritonserver", free_port()
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "models/first"
        (model / "1").mkdir(parents=True)
        (model / "config.pbtxt").write_text(TRITON_CONFIG % delay_us)
        shutil.copy(HERE / "triton_model.py", model / "1/model.py")
        shutil.copy(HERE / "first_stage.py", model / "1")
        backend = shutil.copytree(home / "backends/python", f"{folder}/backends/python")
        shutil.copy(home / "python_backend_stubs/3.11/triton_python_backend_stub", backend)
        command = [
            home / "bin/tritonserver",
            f"--model-repository={folder}/models",
            f"--backend-directory={folder}/backends",
        ]
        command += [
            "--grpc-address=127.0.0.1",
            f"--grpc-port={port}",
            "--allow-http=false",
            "--allow-metrics=false",
        ]
        command += ["--log-info=false", "--log-warning=false", "--exit-timeout-secs=2"]
        variables = {
            "EXPORTED": str(exported),
            "PYTHONHOME": sys.prefix,
            "PYTHONDONTWRITEBYTECODE": "1",
            "LD_LIBRARY_PATH": f"{sys.prefix}/lib:{PACKAGES}/nvidia_pytriton.libs",
        }
        with running(["chrt", f"--{policy}", 0, *command], port, variables) as server:
            yield server


def triton_request(session: list[int]) -> Any:
    inputs = [{"name": "session", "datatype": "INT32", "shape": [1, len(session)]}]
    return service_pb2.ModelInferRequest(
        model_name="first",
        inputs=inputs,
        raw_input_contents=[np.array(session, np.int32).tobytes()],
    )

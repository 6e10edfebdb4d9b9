"""spare's messages. grpc_tools would compile them in this process, and hangs beside PyTorch."""

import subprocess
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

command = ["protoc", "--include_imports", "-o/dev/stdout"]
command += ["spare/v1/recommender.proto", "spare/v1/catalog.proto", "spare/v1/events.proto"]
compiled = subprocess.check_output(command, cwd=Path(__file__).parents[2] / "proto")
classes = message_factory.GetMessages(
    descriptor_pb2.FileDescriptorSet.FromString(compiled).file, descriptor_pool.DescriptorPool()
)


def message(name: str) -> Any:
    return classes[f"spare.v1.{name}"]

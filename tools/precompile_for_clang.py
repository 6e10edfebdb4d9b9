"""Precompiles a build's common headers with Clang, since clang-tidy cannot read GCC's form of them.

Usage: precompile_for_clang.py BUILD_FOLDER [FLAG...]. Clang looks for HEADER.pch by itself.
"""

import json
import shlex
import subprocess
import sys
from pathlib import Path


def main(build: Path, flags: list[str]) -> None:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if not entry["file"].endswith("cmake_pch.hxx.cxx"):
            continue
        header = entry["file"].removesuffix(".cxx")
        command = shlex.split(entry["command"])
        arguments = command[1 : command.index("-include")]
        arguments += ["-Xclang", "-include", "-Xclang", header]
        arguments += ["-c", entry["file"], "-o", header + ".pch"]
        clang = ["clang", "--driver-mode=g++", "--no-default-config", "-fpch-instantiate-templates"]
        subprocess.run([*clang, *flags, *arguments], cwd=entry["directory"], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])

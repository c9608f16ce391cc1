#!/usr/bin/env python3
"""Stands in for cargo, so that maturin packs the program that $PREBUILT names.

maturin runs `cargo rustc` on one package. That unifies other features than `cargo test --workspace` does, and would
compile most dependencies a second time.
"""

import json
import os
import subprocess
import sys


def main(arguments: list[str]) -> None:
    if arguments[0] != "rustc":
        os.execvp("cargo", ["cargo", *arguments])
    manifest = arguments[arguments.index("--manifest-path") + 1]
    name = arguments[arguments.index("--bin") + 1]
    metadata = subprocess.check_output(["cargo", "metadata", "--format-version=1", "--no-deps"])
    (package,) = (package for package in json.loads(metadata)["packages"] if package["manifest_path"] == manifest)
    (target,) = (target for target in package["targets"] if target["name"] == name and target["kind"] == ["bin"])
    artifact = {
        "reason": "compiler-artifact",
        "package_id": package["id"],
        "manifest_path": manifest,
        "target": target,
        "profile": {"opt_level": "0", "debuginfo": 0, "debug_assertions": True, "overflow_checks": True, "test": False},
        "features": [],
        "filenames": [os.environ["PREBUILT"]],
        "executable": os.environ["PREBUILT"],
        "fresh": True,
    }
    print(json.dumps(artifact))


if __name__ == "__main__":
    main(sys.argv[1:])

"""Runs rigcast and the Node scripts, and finds the corpus and the samples."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

CORPUS = Path(os.environ["RIGCAST_CORPUS"]).resolve()
SAMPLES = Path(__file__).resolve().parents[3] / "assets"
SCRIPTS = Path(os.environ["RIGCAST_SCRIPTS"])


def run(*command: object) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}\n{done.stderr}"
    return done.stdout


def rigcast(*arguments: object) -> str:
    return run(os.environ["RIGCAST"], *arguments)


def convert(source: Path, output: Path, *options: str) -> Path:
    rigcast("convert", source, "-o", output, *options)
    return output


def node(script: str, *arguments: object) -> Any:
    # Libraries print warnings before the result.
    return json.loads(run("node", SCRIPTS / script, *arguments).splitlines()[-1])


def corpus(*endings: str) -> list[str]:
    found = sorted(str(path.relative_to(CORPUS)) for path in CORPUS.rglob("*") if path.suffix in endings)
    assert found, f"no {endings} files in {CORPUS}"
    return found

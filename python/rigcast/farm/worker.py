"""What runs on a Dask worker: the `rigcast` program, given one batch. No asset or key passes through Dask."""

import asyncio
import json
import os
import subprocess
from dataclasses import dataclass

from distributed import get_worker

from .._errors import RigcastError
from .._process import Json, failure, find_binary


@dataclass(frozen=True)
class Places:
    """Where the driver finds things. A worker's environment may say that it finds them elsewhere."""

    root: str
    store: str


def solve(places: Places, batch: str) -> tuple[str, int]:
    """Gives the worker's name, and how many of the batch's solves are now in the store."""
    name = str(get_worker().name)
    try:
        done = _run("solve", places, batch)
    except RigcastError as error:
        raise RigcastError(f"worker {name}: {error}") from None
    return name, done["uploaded"] + done["present"]


async def try_out(places: Places, batch: str) -> None:
    """Raises if this worker could not solve the batch. Dask runs this on its event loop, which must not block."""
    await asyncio.to_thread(_run, "try", places, batch)


def _run(step: str, places: Places, batch: str) -> Json:
    root = os.environ.get("RIGCAST_FARM_WORKSPACE") or places.root
    if not os.path.isfile(os.path.join(root, "rigcast.toml")):
        raise RigcastError(f"there is no workspace at {root} (mount it there, or set RIGCAST_FARM_WORKSPACE)")
    done = subprocess.run(
        [find_binary(), "--json", "-C", os.path.abspath(root), "batch", step],
        input=batch,
        env=os.environ | {"RIGCAST_SHARED_CACHE": os.environ.get("RIGCAST_SHARED_CACHE") or places.store},
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode not in (0, 1) or not done.stdout:
        raise RigcastError(f"rigcast ended with status {done.returncode}: {done.stderr.strip()[:500]}")
    answer: Json = json.loads(done.stdout)
    if done.returncode:
        raise failure(answer)
    return answer

"""The command: list what is missing, have the farm solve it, then build from the shared cache."""

import argparse
import json
import math
import subprocess
import sys
import time
from dataclasses import asdict

from .._errors import Diagnostic, RigcastError
from .._process import Json, find_binary, flags, run
from .batches import Outcome


def main() -> int:
    arguments = _parser().parse_args()
    try:
        return _build(arguments)
    except KeyboardInterrupt:
        return 130
    except RigcastError as error:
        for line in str(error).splitlines():
            _log(f"error: {line}")
        if arguments.json:
            found = error.diagnostics or [Diagnostic(severity="error", message=str(error))]
            print(json.dumps({"diagnostics": [asdict(one) for one in found]}))
        return 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m rigcast.farm",
        description="Bring the outputs up to date, with Dask workers solving into the shared cache.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("scheduler", type=_address, help="the address of a Dask scheduler, such as tcp://127.0.0.1:8786")
    add("-C", dest="directory", default=".", metavar="DIR", help="run as if started in DIR")
    add("--json", action="store_true", help="print JSON, and nothing else, on standard output")
    add("--wait", type=_seconds, default=60.0, metavar="SECONDS", help="for a scheduler or a worker (default: 60)")
    for flag, value in (("--clip", "GLOB"), ("--target", "RIG"), ("--rule", "NAME")):
        add(flag, action="append", default=[], metavar=value, help="as for `rigcast build`")
    return parser


def _address(text: str) -> str:
    # Given none, Dask would start a cluster of its own.
    if not text.strip():
        raise argparse.ArgumentTypeError("the address is empty")
    return text.strip()


def _seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("give a number of seconds above 0")
    return float(text)


def _log(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _build(arguments: argparse.Namespace) -> int:
    try:
        from . import driver, worker
    except ModuleNotFoundError as error:
        raise RigcastError(f"a farm needs Dask, and {error.name} is missing (pip install distributed)") from None
    began = time.monotonic()
    selection = flags(clip=arguments.clip, target=arguments.target, rule=arguments.rule)
    missing, _ = run("batch", "list", *selection, expect="sources", directory=arguments.directory)
    outcome = Outcome()
    if sources := missing["sources"]:
        places = worker.Places(missing["root"], missing["store"])
        outcome = driver.solve(arguments.scheduler, places, missing["release"], sources, wait=arguments.wait, log=_log)
    for problem in outcome.problems:
        _log(f"warning: {problem}; what is left is solved here")

    # Its progress and its errors go straight to our standard error.
    build = subprocess.run(
        [find_binary(), "--json", "-C", missing["root"], "build", *selection], stdout=subprocess.PIPE
    )
    if not build.stdout:
        raise RigcastError(f"rigcast build ended with status {build.returncode}")
    result: Json = json.loads(build.stdout)
    solved = sum(outcome.workers.values())
    if "built" in result and result.get("shared_cache", {}).get("downloaded", 0) < solved:
        outcome.problems.append(f"not all that the workers solved came back from {missing['store']}")
        _log(f"warning: {outcome.problems[-1]}; do they use the same store?")
    if arguments.json:
        print(json.dumps(result | {"farm": {"solved": solved, **asdict(outcome)}}))
    elif "built" in result:
        counts = ", ".join(f"{result[key]} {key}" for key in ("built", "restored", "fresh", "failed"))
        print(f"{solved} solved on the farm; {counts} in {time.monotonic() - began:.2f} s")
    return build.returncode

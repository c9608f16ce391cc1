"""Measures the costs from which docs/farm.md works out a large farm. Needs a release build, and curl."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cluster import BUCKET, Cluster
from rigcast import find_binary

CHARACTERS, FRAMES = 100, 300
# Each cost is the slope between a small run and a large one.
FEW, MANY_SOLVED, MANY_PLANNED = 2, 12, 300
HALF = MANY_PLANNED // 2


@dataclass
class Run:
    answer: dict[str, Any]
    cpu_ms: float
    peak_kb: int


def rigcast(cluster: Cluster, root: Path, *arguments: str, given: object = None) -> Run:
    with tempfile.TemporaryFile("w+") as stdin, tempfile.TemporaryFile("w+") as stdout:
        json.dump(given, stdin)
        stdin.seek(0)
        environment = cluster.environment | {"RIGCAST_SHARED_CACHE": f"s3://{BUCKET}"}
        command = [str(find_binary()), "--json", "-C", str(root), *arguments]
        process = subprocess.Popen(command, env=environment, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        stdout.seek(0)
        if process.returncode:
            raise RuntimeError(f"rigcast {arguments[0]} failed: {stdout.read(2000)}")
        peak_kb = usage.ru_maxrss >> 10 if sys.platform == "darwin" else usage.ru_maxrss
        return Run(json.load(stdout), (usage.ru_utime + usage.ru_stime) * 1000, peak_kb)


def write_clips(walk: str, folder: Path, count: int) -> None:
    """The walk over and over, each from another place, so that no two share a solve."""
    head, _, motion = walk.partition("MOTION")
    _, _, rate, *lines = motion.splitlines()
    rows = [line.split() for line in lines]
    stride = float(rows[-1][2]) - float(rows[0][2])
    folder.mkdir(parents=True, exist_ok=True)
    for clip in range(count):
        text = [f"{head}MOTION", f"Frames: {FRAMES}", rate]
        for frame in range(FRAMES):
            lap, at = divmod(frame, len(rows) - 1)
            x, y, z, *rest = rows[at]
            text.append(" ".join([f"{float(x) + clip / 1000:.6f}", y, f"{float(z) + lap * stride:.6f}", *rest]))
        (folder / f"{clip:04}.bvh").write_text("\n".join(text) + "\n")


def make_workspace(cluster: Cluster, root: Path) -> str:
    """A hundred sizes of one sample character, and no clips yet. Gives the walk, as BVH."""
    samples = cluster.folder / "samples"
    rigcast(cluster, cluster.folder, "init", str(samples), "--sample")
    rigcast(cluster, samples, "convert", "assets/clips/walk.glb", "-o", "walk.bvh")
    rigcast(cluster, samples, "init", str(root), "--source", "walk.bvh", "--target", "assets/characters/tall.glb")
    rig, asset = (root / "rigs/tall.toml").read_text(), next(root.glob("assets/**/tall.glb"))
    (root / "rigs/tall.toml").unlink()
    shutil.rmtree(root / "configs")
    names = [f"c{number}" for number in range(CHARACTERS)]
    for number, name in enumerate(names):
        shutil.copy(asset, asset.with_stem(name))
        sized = rig.replace("tall.glb", f"{name}.glb").replace("unit = 1 ", f"unit = {0.8 + number / 400} ")
        (root / f"rigs/{name}.toml").write_text(sized)
    (root / "configs/exports").mkdir(parents=True)
    rule = f'format = 1\nclips = ["mocap/*.bvh"]\ntargets = {json.dumps(names)}\nto = "out/{{target}}/{{clip}}.glb"\n'
    (root / "configs/exports/all.toml").write_text(rule)
    return (samples / "walk.bvh").read_text()


def round_trip_ms(cluster: Cluster, *flags: str) -> float:
    """Of one request at a time, on a connection that stays open."""
    url = f"{cluster.environment['RIGCAST_S3_ENDPOINT']}/{BUCKET}/trip"
    signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"writer:{cluster.keys['writer']}"]
    quiet = ["--silent", "--fail", "--noproxy", "*", "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
    command = ["curl", *signed, *quiet, "--write-out", "%{time_total}\n", *[*flags, "--output", os.devnull, url] * 50]
    return statistics.median(map(float, subprocess.check_output(command, text=True).split())) * 1000


def measure(cluster: Cluster) -> None:
    root = cluster.folder / "game"
    walk = make_workspace(cluster, root)
    write_clips(walk, root / "mocap", FEW + MANY_SOLVED)
    missing = rigcast(cluster, root, "batch", "list").answer
    parts = missing["sources"][:FEW], missing["sources"][FEW:]
    small, large = (rigcast(cluster, root, "batch", "solve", given=missing | {"sources": part}) for part in parts)
    solve_ms = (large.cpu_ms - small.cpu_ms) / (large.answer["solved"] - small.answer["solved"])
    print(f"a solve on a worker, with its share of reading and its upload: {solve_ms:.2f} ms of CPU")
    print(f"a batch's overhead: {small.cpu_ms - solve_ms * small.answer['solved']:.0f} ms of CPU")
    print(f"a worker thread's memory: {large.peak_kb / 1000:.0f} MB")

    build = rigcast(cluster, root, "build")
    jobs = build.answer["restored"]
    if (jobs, build.answer["built"]) != ((FEW + MANY_SOLVED) * CHARACTERS, 0):
        raise RuntimeError("the build did not restore everything")
    print(f"a job that is downloaded and written: {build.cpu_ms / jobs:.2f} ms of CPU")
    entry = sum(file.stat().st_size for file in root.glob(".rigcast/cache/**/*") if file.is_file()) // jobs
    print(f"an entry: {entry / 1000:.0f} kB; an output: {next(root.glob('out/*/*.glb')).stat().st_size / 1000:.0f} kB")
    (cluster.folder / "entry").write_bytes(os.urandom(entry))
    put = round_trip_ms(cluster, "--upload-file", str(cluster.folder / "entry"))
    print(f"a round trip: {put:.1f} ms to put, {round_trip_ms(cluster):.1f} ms to get")

    shutil.rmtree(root / "out")
    plans = []
    for count in (FEW + MANY_SOLVED, MANY_PLANNED):
        shutil.rmtree(root / ".rigcast")
        write_clips(walk, root / "mocap", count)
        plans.append(rigcast(cluster, root, "batch", "list"))
    more = (MANY_PLANNED - FEW - MANY_SOLVED) * CHARACTERS
    print(f"planning a job and asking the store for it: {(plans[1].cpu_ms - plans[0].cpu_ms) / more:.3f} ms of CPU")
    # With the index warm, no parsed clip is held, and what grows is the plan alone.
    peaks = [rigcast(cluster, root, "batch", "list", "--clip", "0000").peak_kb]
    for clip in sorted(root.glob("mocap/*"))[-HALF:]:
        clip.unlink()
    peaks.append(rigcast(cluster, root, "batch", "list", "--clip", "0000").peak_kb)
    print(f"a job in a plan: {(peaks[0] - peaks[1]) / (HALF * CHARACTERS):.2f} kB")

    # Not earlier: a child's peak memory starts at its parent's.
    from distributed import Client

    cluster.add_workers({"one": {}})
    with Client(cluster.scheduler) as client:
        began = time.monotonic()
        for number in range(100):
            client.submit(abs, number).result()
        print(f"a task's way through Dask and back: {(time.monotonic() - began) * 10:.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="rigcast-farm-") as scratch:
        running = Cluster(Path(scratch))
        try:
            running.start()
            measure(running)
        finally:
            running.stop()

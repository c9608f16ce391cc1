import json
import os
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import rigcast
from rigcast.daemon import Daemon, DiagnosticsChanged, JobsChanged, Snapshot

OUTPUTS = ["out/slim/walk.glb", "out/stout/walk.glb", "out/tall/walk.glb"]
PATIENCE = 120


def first(events, kind, probe=lambda event: True):
    return next(event for event in events if isinstance(event, kind) and probe(event))


def test_wait_list_build_and_fetch(daemon):
    totals = daemon.wait(reviews=True)
    assert (totals.settled, totals.fresh, totals.review_passed) == (True, 3, 3)
    assert [job.output for job in daemon.jobs()] == OUTPUTS
    (job,) = daemon.jobs(targets="stout")
    assert (job.state, job.clips, job.rule, job.review) == ("fresh", ("walk",), "samples", "passed")
    assert daemon.fetch(job.output) == Path(job.output).read_bytes()
    assert daemon.build(clips="walk").fresh == 3

    with pytest.raises(rigcast.RigcastError, match="out/none.glb"):
        daemon.fetch("out/none.glb")


def test_a_failed_build_is_a_result(daemon, break_stout):
    daemon.wait()
    break_stout()
    result = daemon.build()
    assert (result.ok, result.failed_outputs) == (False, ("out/stout/walk.glb",))
    assert str(result.diagnostics[0]).startswith("rigs/stout.toml:2:9: ")
    assert [job.stale for job in daemon.jobs(failed=True)] == [True]


def test_jobs_and_snapshots_come_whole_past_one_page(workspace, break_stout):
    # A broken rig makes many jobs with no solving.
    break_stout()
    ranges = ", ".join(f"cut{number} = [0, 5]" for number in range(1200))
    rule = 'format = 1\nclips = ["assets/clips/walk.glb"]\ntargets = ["stout"]\nto = "out/{clip}.glb"\n'
    Path("configs/exports/samples.toml").write_text(f"{rule}ranges = {{ {ranges} }}\n")
    daemon = Daemon(start=True)
    try:
        assert daemon.wait().failed == 1200
        assert len({job.output for job in daemon.jobs()}) == len(next(daemon.events()).jobs) == 1200
    finally:
        daemon.stop()


def test_events(daemon, break_stout):
    daemon.wait()
    events = daemon.events(targets="stout", timeout=PATIENCE)
    snapshot = next(events)
    assert isinstance(snapshot, Snapshot) and [job.output for job in snapshot.jobs] == ["out/stout/walk.glb"]

    shutil.copy("assets/clips/wave.glb", "assets/clips/walk.glb")
    first(events, JobsChanged, lambda event: any(job.key not in ("", snapshot.jobs[0].key) for job in event.jobs))
    shutil.move("assets/clips/walk.glb", "assets/clips/walk on.glb")
    assert first(events, JobsChanged, lambda event: event.removed).removed == ("out/stout/walk.glb",)
    break_stout()
    first(events, DiagnosticsChanged, lambda event: [found.line for found in event.diagnostics] == [2])


def test_how_events_end(daemon):
    with pytest.raises(TimeoutError):
        list(daemon.events(timeout=0.2))

    with Daemon() as other, ThreadPoolExecutor(1) as thread:
        events = other.events(timeout=PATIENCE)
        next(events)
        rest = thread.submit(list, events)
        other.close()
        rest.result()
        with pytest.raises(rigcast.DaemonUnavailableError, match="closed"):
            other.jobs()

    with Daemon() as other:
        events = other.events(timeout=PATIENCE)
        next(events)
        daemon.stop()
        with pytest.raises(rigcast.DaemonUnavailableError):
            list(events)


def test_a_killed_daemons_port_is_not_called(daemon):
    file = Path(".rigcast/daemon.json")
    contact = json.loads(file.read_text())
    os.kill(contact["pid"], signal.SIGKILL)
    with pytest.raises(rigcast.DaemonUnavailableError):
        list(daemon.events(timeout=PATIENCE))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        file.write_text(json.dumps(contact | {"address": f"127.0.0.1:{listener.getsockname()[1]}"}))
        with pytest.raises(rigcast.DaemonUnavailableError, match="no daemon"):
            Daemon()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    with Daemon(start=True) as again:
        assert again.wait().fresh == 3


def test_two_programs_may_start_it_at_once_behind_a_proxy(workspace, monkeypatch):
    with socket.socket() as deaf, ThreadPoolExecutor(2) as threads:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("grpc_proxy", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("no_grpc_proxy", "")
        one, other = threads.map(lambda _: Daemon(start=True), range(2))
        try:
            assert one.wait().fresh == other.wait().fresh == 3
        finally:
            other.close()
            one.stop()

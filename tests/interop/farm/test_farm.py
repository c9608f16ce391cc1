"""Builds on real Dask workers."""

import shlex

import psutil
from cluster import HOST, kill, wait_until
from conftest import BINARY, counts, ended
from distributed import Client
from rigcast.farm.batches import MOST_FRAMES, cut

# Shell that holds a batch for good, and says so.
HOLD = "touch held; exec sleep 600"


def before_each_batch(program, shell):
    """The environment of a worker whose rigcast first runs some shell, in the folder of `program`."""
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *" solve") cd "$(dirname "$0")"; {shell};; esac\nexec {shlex.quote(BINARY)} "$@"\n'
    )
    program.chmod(0o755)
    return {"RIGCAST_BINARY": str(program)}


def test_a_worker_killed_midway_changes_no_byte(checkout, cluster, add_workers, expected, tmp_path):
    desk, elsewhere = checkout("desk"), checkout("elsewhere")
    # One solves a batch and holds its second, and the other waits for that: the kill cannot come too late.
    doomed = before_each_batch(tmp_path / "doomed", f"mkdir once 2>/dev/null || {{ {HOLD}; }}")
    survivor = before_each_batch(tmp_path / "survivor", "until [ -e held ]; do sleep 0.1; done")
    add_workers(doomed=doomed, survivor=survivor | {"RIGCAST_FARM_WORKSPACE": str(elsewhere.root)})

    driver = desk.start_farm()
    wait_until("a batch is held", lambda: (tmp_path / "held").exists() or driver.poll() is not None)
    kill(cluster.processes["doomed"])
    result = ended(driver)
    assert counts(result) == [0, len(expected), 0, 0], "the driver's machine solves nothing"
    assert (result["farm"]["solved"], result["farm"]["problems"]) == (len(expected), [])
    assert desk.outputs() == expected
    assert not (elsewhere.root / ".rigcast").exists() and not (elsewhere.root / "out").exists()

    for name in ("store", "scheduler", "survivor"):
        sockets = psutil.Process(cluster.processes[name].pid).net_connections()
        assert {one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN} == {HOST}


def test_two_workers_share_what_is_missing_and_a_bad_clip_fails_alone(checkout, add_workers, expected):
    desk = checkout("desk")
    done = checkout("ci", write=True).rigcast("build", "--clip", "walk")["built"]
    next(desk.root.glob("assets/**/walk.*")).with_name("broken.glb").write_text("not a model")
    add_workers(one={}, two={})
    result = desk.farm(status=1)
    assert counts(result) == [0, len(expected), 0, 3] and "broken.glb" in result["said"]
    assert result["farm"]["solved"] == len(expected) - done
    assert set(result["farm"]["workers"]) == {"one", "two"}
    assert desk.outputs() == expected
    assert desk.farm("--clip", "walk")["farm"]["batches"] == 0


def test_a_cluster_that_scales_from_zero_is_asked_for_a_worker(checkout, cluster, add_workers, expected):
    desk = checkout("desk")
    with Client(cluster.scheduler, set_as_default=False) as client:
        wait_until("the last test's workers have left", lambda: not client.nthreads())
        driver = desk.start_farm()
        # This is the number that Dask's adaptive clusters scale to.
        wait_until("a worker is wanted", lambda: client.sync(client.scheduler.adaptive_target) > 0)
    add_workers(first={})
    assert ended(driver)["farm"]["solved"] == len(expected)


def test_unfit_workers_are_named_with_what_they_lack(checkout, add_workers, tmp_path):
    stale = checkout("stale")
    for clip in stale.root.glob("assets/clips/*"):
        clip.unlink()
    add_workers(
        bare={"PYTHONPATH": ""},
        locked={"RIGCAST_S3_SECRET_ACCESS_KEY": "not-the-secret"},
        stale={"RIGCAST_FARM_WORKSPACE": str(stale.root)},
    )
    desk = checkout("desk")
    said = desk.farm(status=1)["said"]
    assert "worker bare cannot be used: it lacks the Python package" in said
    assert "worker locked cannot be used: cannot write to the shared cache" in said
    assert "worker stale cannot be used: there is no assets/clips/" in said
    assert not desk.outputs()


def test_when_every_worker_dies_the_rest_is_solved_here(checkout, cluster, add_workers, expected, tmp_path):
    add_workers(last=before_each_batch(tmp_path / "last", HOLD))
    desk = checkout("desk")
    driver = desk.start_farm("--wait", "5", "--clip", "walk")
    wait_until("a batch is held", lambda: (tmp_path / "held").exists() or driver.poll() is not None)
    kill(cluster.processes["last"])
    result = ended(driver)
    assert counts(result) == [3, 0, 0, 0] and "no worker for 5 s" in result["said"]
    assert desk.outputs().items() <= expected.items()


def test_batches_keep_sources_whole_and_stay_in_bounds():
    sources = [{"file": f"{index}.bvh", "frames": 30_000, "keys": []} for index in range(8000)]
    assert [len(batch) for batch in cut(sources[:16], threads=2)] == [2] * 8
    assert [len(batch) for batch in cut(sources[:3], threads=100)] == [1] * 3
    batches = cut(sources, threads=2)
    assert [source for batch in batches for source in batch] == sources
    assert max(len(batch) for batch in batches) * 30_000 == MOST_FRAMES

"""A Python client, generated from the proto by protoc."""

import importlib
import os
import queue
import re
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

OUTPUT = "out/stout/walk.glb"


@pytest.fixture(scope="session")
def generated(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    files = sorted((repository / "proto/rigcast/v1").glob("*.proto"))
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{repository / 'proto'}"]
    subprocess.run([*protoc, f"--python_out={folder}", f"--grpc_python_out={folder}", *files], check=True)
    sys.path.insert(0, str(folder))
    return folder


@pytest.fixture
def client(generated, start_daemon):
    return Client(start_daemon())


class Client:
    def __init__(self, daemon):
        self.channel = grpc.insecure_channel(daemon["address"])
        self.stub = importlib.import_module("rigcast.v1.rigcast_pb2_grpc").RigcastStub(self.channel)
        self.messages = importlib.import_module("rigcast.v1.rigcast_pb2")
        self.types = importlib.import_module("rigcast.v1.types_pb2")
        self.live = importlib.import_module("rigcast.v1.live_pb2")
        self.options = {"metadata": [("authorization", f"Bearer {daemon['token']}")], "timeout": 120}

    def call(self, method, **fields):
        return getattr(self.stub, method)(getattr(self.messages, f"{method}Request")(**fields), **self.options)


def test_health_is_open_and_every_other_call_is_not(client):
    request = health_pb2.HealthCheckRequest(service="rigcast.v1.Rigcast")
    assert health_pb2_grpc.HealthStub(client.channel).Check(request).status == health_pb2.HealthCheckResponse.SERVING
    methods = client.messages.DESCRIPTOR.services_by_name["Rigcast"].methods
    assert len(methods) >= 19
    for method in methods:
        with pytest.raises(grpc.RpcError) as refusal:
            list(client.channel.unary_stream(f"/rigcast.v1.Rigcast/{method.name}")(b"", timeout=120))
        assert refusal.value.code() == grpc.StatusCode.UNAUTHENTICATED, method.name


def test_an_editor_previews_saves_and_hears_of_the_result(client):
    totals = client.call("WaitSettled", reviews=True).totals
    assert totals.review_passed + totals.review_failed == 3
    events = client.call("Subscribe", selection={"outputs": [OUTPUT]}, previewing=True)
    [before] = next(events).snapshot.jobs
    document = client.call("GetDocument", path="rigs/stout.toml")
    edited = document.text.replace("[0, 0, 30]", "[0, 0, 75]")
    previewed = b"".join(
        part.data for part in client.call("Preview", output=OUTPUT, unsaved={"rigs/stout.toml": edited})
    )

    client.call("EditDocument", path="rigs/stout.toml", version=document.version, text=edited)
    jobs = (job for event in events for job in event.jobs.jobs if job.key not in ["", before.key])
    assert next(jobs).outcome in [client.types.OUTCOME_BUILT, client.types.OUTCOME_RESTORED]
    assert b"".join(part.data for part in client.call("FetchOutput", output=OUTPUT)) == previewed
    assert next(jobs).verdict == client.types.VERDICT_FAILED
    [review] = client.call("ListReviews", selection={"outputs": [OUTPUT]}).reviews
    assert (review.findings[0].layer, review.findings[0].diagnostic.file) == ("pose", "rigs/stout.toml")
    assert any("rigs/stout.toml" in part.files for part in client.call("Explain", output=OUTPUT).inputs)

    with pytest.raises(grpc.RpcError) as refusal:
        client.call("EditDocument", path="rigs/stout.toml", version=document.version, text="")
    assert refusal.value.code() == grpc.StatusCode.ABORTED


def test_lists_and_diagnostics(client, workspace):
    client.call("WaitSettled")
    assert [rig.name for rig in client.call("ListRigs").rigs] == ["actor", "slim", "stout", "tall"]
    assert [(found.source, found.target) for found in client.call("ListMaps").maps] == [("actor", "stout")]
    assert [clip.name for clip in client.call("ListClips").clips] == ["walk"]
    assert client.call("Cancel").cancelled == 0
    rig = workspace / "rigs/stout.toml"
    rig.write_text(rig.read_text().replace('"hip"', '"hips"'))
    assert client.call("Build").failed == 1
    [found] = client.call("ListDiagnostics", file="rigs/stout.toml").diagnostics
    line = rig.read_text().splitlines()[found.range.start.line]
    assert (line[found.range.start.column : found.range.end.column], found.suggestion) == ('"hips"', "hip")
    (workspace / "assets/clips/walk.glb").unlink()
    rig.write_text(rig.read_text().replace('"hips"', '"hip"'))
    client.call("WaitSettled")
    assert len(client.call("ListOrphans").outputs) == 3


def test_live_poses_are_answered_one_by_one(client):
    requests = queue.Queue()
    answers = client.stub.RetargetLive(iter(requests.get, None), **client.options)
    requests.put(client.live.RetargetLiveRequest(start={"source": "actor", "clip": "walk", "target": "stout"}))
    skeletons = next(answers).skeletons
    source_hips, target_hips = list(skeletons.source.joints).index("Hips"), list(skeletons.target.joints).index("hip")
    travel = []
    for frame in range(5):
        skeletons.source.rest.translations[3 * source_hips + 2] = frame * 0.02
        requests.put(client.live.RetargetLiveRequest(frame={"pose": skeletons.source.rest, "delta_seconds": 1 / 30}))
        travel.append(next(answers).pose.translations[3 * target_hips + 2])
    assert travel == sorted(set(travel))
    requests.put(None)
    assert list(answers) == []


def test_the_example_in_the_manual_runs(generated, start_daemon, repository, workspace):
    start_daemon()
    [example] = re.findall(r"```python\n(.*?)```", (repository / "docs/grpc.md").read_text(), re.DOTALL)
    environment = {**os.environ, "PYTHONPATH": str(generated)}
    command = [sys.executable, "-u", "-c", example]
    with subprocess.Popen(command, cwd=workspace, env=environment, stdout=subprocess.PIPE, text=True) as listener:
        try:
            assert any(OUTPUT in line for line in listener.stdout)
        finally:
            listener.terminate()

"""Programs written against the proto keep working."""

import shutil
import subprocess


def buf(folder, *args):
    run = subprocess.run(["buf", *args], cwd=folder, capture_output=True, text=True, check=False)
    return run.returncode, run.stdout + run.stderr


def test_the_proto_is_in_good_style(repository):
    assert buf(repository / "proto", "lint") == (0, "")


def test_nothing_in_the_baseline_is_broken(repository):
    assert buf(repository / "proto", "breaking", "--against", "baseline.binpb") == (0, "")


def test_all_that_was_added_is_in_the_baseline(repository):
    found = buf(repository / "proto", "breaking", "baseline.binpb", "--against", ".")
    assert found == (0, ""), "run tests/interop/grpc/run.sh --record-proto"


def test_a_renumbered_field_would_be_caught(repository, tmp_path):
    copy = shutil.copytree(repository / "proto", tmp_path / "proto")
    types = copy / "rigcast/v1/types.proto"
    types.write_text(types.read_text().replace("JobState state = 2;", "JobState state = 99;"))
    code, said = buf(copy, "breaking", "--against", "baseline.binpb")
    assert code != 0
    assert '"state"' in said

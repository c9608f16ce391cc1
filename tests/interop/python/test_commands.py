import shutil
import subprocess
from pathlib import Path

import pytest
import rigcast

WALK, STOUT = "assets/clips/walk.glb", Path("assets/characters/stout.glb")


def test_retarget_and_inspect(workspace):
    shutil.copy(WALK, "-my walk.glb")
    result = rigcast.retarget("-my walk.glb", STOUT, Path("-é out.fbx"), clips="walk", stack="fk", fps=60, mesh=False)
    assert result.outputs == {Path("-é out.fbx"): ("walk",)}

    found = rigcast.inspect("-é out.fbx")
    assert [(clip.name, clip.fps, clip.frames) for clip in found.clips] == [("walk", 60, 137)]
    assert found.roles["hips"] == "hip" and not found.missing_roles
    assert rigcast.Joint(name="lShin", parent="lThighTwist", chain="LeftLeg") in found.joints


def test_retarget_with_documents(workspace):
    documents = {"source_rig": "rigs/actor.toml", "target_rig": Path("rigs/stout.toml")}
    documents |= {"map": "configs/maps/actor-to-stout.toml", "stack": Path("configs/stacks/grounded.toml")}
    rigcast.retarget(WALK, STOUT, "rooted.glb", add_root=True, **documents)
    assert "root" in [joint.name for joint in rigcast.inspect("rooted.glb").joints]


def test_errors_name_their_cause(workspace):
    with pytest.raises(rigcast.RigcastError, match="^gone.bvh: there is no such file") as raised:
        rigcast.retarget("gone.bvh", STOUT, "out.glb")
    assert raised.value.diagnostics[0].file == "gone.bvh"
    with pytest.raises(rigcast.RigcastError, match="from 1 to 1000"):
        rigcast.retarget(WALK, STOUT, "out.glb", fps=0)
    with pytest.raises(rigcast.RigcastError, match="choose from walk"):
        workspace.build(clips="run")
    with pytest.raises(rigcast.RigcastError, match="no rigcast.toml"):
        rigcast.Workspace(workspace.root.parent)


def test_one_bad_clip_of_a_folder_raises(workspace):
    Path("takes").mkdir()
    shutil.copy(WALK, "takes")
    Path("takes/cut.glb").write_bytes(Path(WALK).read_bytes()[:500])
    with pytest.raises(rigcast.RigcastError, match="cut.glb"):
        rigcast.retarget("takes", STOUT, "done/{clip}.glb")
    assert Path("done/walk.glb").exists()


def test_check_and_build(workspace, break_stout):
    assert rigcast.Workspace("assets/clips").root == workspace.root
    assert workspace.check() == rigcast.CheckResult(ok=True, jobs=3, diagnostics=())
    first = workspace.build(targets=["slim", "tall"], threads=1)
    assert (first.ok, first.built, first.fresh) == (True, 2, 0)
    assert workspace.build(targets="slim", force=True).built == 1

    break_stout()
    check, build = workspace.check(), workspace.build()
    assert not check.ok and str(check.diagnostics[0]).startswith("rigs/stout.toml:2:9: ")
    assert (build.ok, build.fresh, build.failed_outputs) == (False, 2, ("out/stout/walk.glb",))
    assert check.diagnostics[0] in build.diagnostics


def test_review(workspace):
    (job,) = workspace.review(targets="stout", locked=True).jobs
    assert (job.output, job.passed, job.standing, job.findings) == ("out/stout/walk.glb", True, "unreviewed", ())

    Path("configs/stacks/grounded.toml").write_text('format = 1\n[[op]]\ntype = "pelvis"\n[[op]]\ntype = "fk"\n')
    result = workspace.review(targets="stout")
    finding = result.jobs[0].findings[0]
    assert not result.ok and not finding.waived
    assert (finding.layer, finding.file) == ("contact", "configs/stacks/grounded.toml")
    assert all(0 <= first <= last < 69 for first, last in finding.frames) and finding.frames


def test_measures_and_contacts(workspace):
    (job,) = workspace.review(targets="tall").jobs
    (clip,) = job.clips
    assert 0 < job.score < 1 and (clip.name, clip.frames) == ("walk", 69)
    assert clip.measures["slide"].value < clip.measures["slide"].limit == 5
    heels = [contact for contact in clip.contacts if (contact.chain, contact.part) == ("LeftLeg", "heel")]
    assert any(contact.frames[0] <= 40 <= contact.frames[1] for contact in heels)


def test_accept_and_reject(workspace):
    assert workspace.accept(passed=True, targets="slim").outputs == ("out/slim/walk.glb",)
    assert workspace.reject("out/tall/walk.glb", frames=(3, 9), reason="--The knee flips").ok
    assert [job.standing for job in workspace.review().jobs] == ["accepted", "unreviewed", "rejected"]
    refused = workspace.accept("out/tall/*")
    assert not refused.ok and "The knee flips" in refused.diagnostics[0].message
    assert workspace.accept("out/tall/walk.glb").ok


def test_diff(workspace):
    for words in ["init -q -b main", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm start"]:
        subprocess.run(["git", *words.split()], check=True)
    stack = Path("configs/stacks/grounded.toml")
    stack.write_text(stack.read_text().replace('type = "plant"', 'type = "plant"\nenabled = false'))
    (output,) = workspace.diff("main", targets="stout").outputs
    then, now = output.clips[0].measures["slide"]
    assert (output.output, output.change) == ("out/stout/walk.glb", "moved")
    assert now > then and max(output.clips[0].joints.values()) > 5

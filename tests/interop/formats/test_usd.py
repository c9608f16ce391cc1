import zipfile

import pytest
from pxr import Usd, UsdSkel, UsdValidation

import pixar
from product import CORPUS, convert, corpus
from reference import Glb


@pytest.mark.parametrize("ending", [".usda", ".usdz"])
def test_pixar_reads_what_we_write(moving, ending, agree):
    write, ours, _ = moving
    path = write(ending)
    theirs = pixar.frames(path, ours.times())
    assert theirs[0].box is not None
    agree(ours.frames(ours.times()), theirs)
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    # The wheel ships no shader definitions, so that check fails on any file.
    validators = [item for item in validators if "ShaderSdrCompliance" not in item.GetMetadata().name]
    findings = UsdValidation.ValidationContext(validators).Validate(Usd.Stage.Open(str(path)))
    assert [item.GetMessage() for item in findings if item.GetType() == UsdValidation.ValidationErrorType.Error] == []


@pytest.mark.parametrize("file", corpus(".usda", ".usdc", ".usdz"))
def test_we_read_what_pixar_reads(file, tmp_path, agree):
    ours = Glb(convert(CORPUS / file, tmp_path / "out.glb"))
    agree(ours.frames(ours.times()), pixar.frames(CORPUS / file, ours.times()))


def test_our_layer_saved_as_a_crate_by_pixar_reads_the_same(moving, tmp_path, agree):
    write, ours, _ = moving
    Usd.Stage.Open(str(write(".usda"))).Export(str(tmp_path / "crate.usdc"))
    agree(ours.frames(ours.times()), Glb(convert(tmp_path / "crate.usdc", tmp_path / "back.glb")).frames(ours.times()))


def test_a_package_is_stored_on_64_byte_boundaries_with_its_texture(tmp_path):
    path = convert(CORPUS / "characters/cesium_man.glb", tmp_path / "out.usdz")
    members, data = zipfile.ZipFile(path).infolist(), path.read_bytes()
    assert [member.filename.rsplit(".")[-1] for member in members] == ["usda", "jpg"]
    for member in members:
        lengths = (int.from_bytes(data[member.header_offset + at :][:2], "little") for at in (26, 28))
        assert (member.compress_type, (member.header_offset + 30 + sum(lengths)) % 64) == (zipfile.ZIP_STORED, 0)


def test_blend_shapes_are_bound(tmp_path):
    stage = Usd.Stage.Open(str(convert(CORPUS / "characters/godette.vrm", tmp_path / "out.usda")))
    assert sum(UsdSkel.BlendShapeQuery(UsdSkel.BindingAPI(prim)).GetNumBlendShapes() for prim in stage.Traverse()) > 5

import pytest

from product import CORPUS, convert
from reference import MILLIMETRE, Glb, gap

# Characters with a clip, of each format, and the metres in a unit of their world.
MOVING = [
    ("characters/cesium_man.glb", "#0", 1),
    ("characters/kaykit_knight.glb", "Running_A", 1),
    ("characters/quaternius_robot.glb", "Robot_Walking", 1),
    ("characters/kenney_character.fbx", None, 0.01),
    ("formats/cesium_man.usdz", None, 1),
]
GAPS = {}


@pytest.fixture(params=MOVING, ids=lambda case: case[0])
def moving(request, tmp_path):
    """A function that writes one character's clip in a format, our own poses of it, and its unit."""
    file, clip, unit = request.param

    def write(ending, *options):
        return convert(CORPUS / file, tmp_path / f"out{ending}", *options, *(["--clip", clip] if clip else []))

    return write, Glb(write(".glb")), unit


@pytest.fixture
def agree(request):
    def check(ours, theirs, metres_a_unit=1):
        found = gap(ours, theirs) * metres_a_unit
        GAPS[request.node.originalname] = max(found, GAPS.get(request.node.originalname, 0))
        assert found < MILLIMETRE

    return check


def pytest_terminal_summary(terminalreporter):
    for test, found in GAPS.items():
        terminalreporter.write_line(f"{found / MILLIMETRE:8.3f} mm at worst: {test}")

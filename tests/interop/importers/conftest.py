import pytest
from product import CORPUS, SAMPLES, convert, rigcast
from reference import Glb

# One with no root is given one.
CHARACTERS = ["kaykit_knight.glb", "cesium_man.glb", "godette.vrm", "kenney_character.fbx"]
RULE = """format = 1
clips = ["assets/clips/*.glb"]
targets = ["{name}"]
to = ["out/game.glb", "out/game.fbx"]
mesh = true
add_root = true
"""


class Game:
    """One character with two takes that have root motion, as GLB and as FBX."""

    takes = ("walk", "wave")

    def __init__(self, folder, character):
        clips = [SAMPLES / f"clips/{take}.glb" for take in self.takes]
        rigcast("init", folder, "--source", *clips, "--target", character)
        (rule,) = (folder / "configs/exports").iterdir()
        rule.write_text(RULE.format(name=character.stem))
        rigcast("-C", folder, "build")
        self.folder, self.name = folder, character.stem
        self.ours = {
            take: Glb(convert(self.file(".glb"), folder / f"{take}.glb", "--clip", take)) for take in self.takes
        }
        self.has_texture = "images" in self.ours["walk"].json

    def file(self, ending):
        return self.folder / f"out/game{ending}"


@pytest.fixture(scope="session", params=CHARACTERS)
def game(request, tmp_path_factory):
    return Game(tmp_path_factory.mktemp("game"), CORPUS / "characters" / request.param)

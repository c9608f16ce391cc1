"""The language server in Neovim, set up with the manual's own lines."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import pynvim
import pytest

RIG, MAP, RULE = "rigs/stout.toml", "configs/maps/actor-to-stout.toml", "configs/exports/samples.toml"
STACK, CLIP = "configs/stacks/grounded.toml", "configs/clips/reach.toml"


class Editor:
    def __init__(self, nvim, workspace, wait_for):
        self.nvim, self.workspace, self.wait_for = nvim, workspace, wait_for

    def open(self, file):
        self.nvim.command(f"edit! {self.nvim.funcs.fnameescape(str(self.workspace / file))}")
        self.wait_for(lambda: self.nvim.exec_lua("return #vim.lsp.get_clients({ bufnr = 0 })"))

    def text(self):
        return "\n".join(self.nvim.current.buffer)

    def type_over(self, old, new):
        """Replaces text without saving, and leaves the cursor at the `|` of the new text."""
        assert old in self.text()
        marked = self.text().replace(old, new, 1)
        self.nvim.current.buffer[:] = marked.replace("|", "").split("\n")
        above = marked.partition("|")[0].split("\n")
        self.nvim.current.window.cursor = (len(above), len(above[-1].encode()))

    def point(self, file, marked):
        self.open(file)
        self.type_over(marked.replace("|", ""), marked)

    def ask(self, method):
        request = "vim.lsp.buf_request_sync(0, ..., vim.lsp.util.make_position_params(0, 'utf-16'), 120000)"
        return self.nvim.exec_lua(f"return select(2, next({request})).result", f"textDocument/{method}")

    def completions(self):
        return [item["label"] for item in self.ask("completion")]

    def diagnostics(self):
        """Errors and warnings."""
        return [found for found in self.nvim.exec_lua("return vim.diagnostic.get(0)") if found["severity"] <= 2]


@pytest.fixture
def editor(rigcast, repository, workspace, wait_for, tmp_path, monkeypatch):
    [setup] = re.findall(r"```lua\n(.*?)```", (repository / "docs/editors.md").read_text(), re.DOTALL)
    (tmp_path / "init.lua").write_text(setup + "\nvim.o.virtualedit = 'onemore'\n")
    (tmp_path / "rigcast").symlink_to(rigcast)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    for folder in ["CONFIG", "DATA", "STATE", "CACHE"]:
        monkeypatch.setenv(f"XDG_{folder}_HOME", str(tmp_path))
    nvim = pynvim.attach("child", argv=["nvim", "--embed", "--headless", "-n", "-u", str(tmp_path / "init.lua")])
    yield Editor(nvim, workspace, wait_for)
    with contextlib.suppress(EOFError):
        nvim.quit()
    nvim.close()


def test_an_error_shows_as_it_is_typed_and_its_quick_fix_fixes_it(editor, wait_for):
    editor.open(RIG)
    saved = editor.text()
    for old, new, message in [
        ('"lHand"', '"lH|nad"', 'no joint "lHnad"; did you mean "lHand"?'),
        ("pelvis =", "pel|vs =", 'did you mean "pelvis"?'),
        ('"hip"', "“h|ip”", "straight quotes"),
    ]:
        editor.type_over(old, new)
        [found] = wait_for(lambda message=message: [one for one in editor.diagnostics() if message in one["message"]])
        assert found["lnum"] == editor.nvim.current.window.cursor[0] - 1
        editor.nvim.exec_lua("vim.lsp.buf.code_action({ apply = true })")
        wait_for(lambda: editor.text() == saved and not editor.diagnostics())


@pytest.mark.parametrize(
    ("file", "old", "new", "offered", "not_offered"),
    [
        (RIG, 'pelvis = "hip"', 'pelvis = "|', "lThighTwist", "Hips"),
        (RIG, 'pelvis = "hip"', 'pelvis = "hip"\n|', "forward", "pelvis"),
        (RIG, 'pelvis = "hip"', 'pelvis = "hip"\nrest = |', "bind", "hip"),
        (RIG, 'to = "lHand", goal = true }', 'to = "lHand", | }', "solver", "from"),
        (RIG, "[poses.t-pose]", "[poses.t-pose]\n|", "lHand", "lShldrBend"),
        (RIG, "characters/stout.glb", "characters/|", "assets/characters/tall.glb", "assets/clips/"),
        ("rigs/actor.toml", '"Hips"', '"|"', "LeftUpperArm", "hip"),
        (MAP, '"t-pose"', '"|"', "t-pose", "LeftArm"),
        (MAP, "format = 1", "format = 1\nchains.LeftArm = |", "RightArm", "t-pose"),
        (RULE, '"tall"', '"|"', "tall", "grounded"),
        (RULE, '"grounded"', '"|"', "fk", "tall"),
        (STACK, 'type = "fk"', "type = |", "plant", "enabled"),
        (STACK, 'type = "fk"', 'type = "fk"\n|', "max_lod", "type"),
        (CLIP, 'marker = "button"', 'marker = "|"', "button", "RightArm"),
    ],
)
def test_completion(editor, file, old, new, offered, not_offered):
    editor.open(file)
    editor.type_over(old, new)
    assert offered in editor.completions()
    assert not_offered not in editor.completions()


def test_hover_and_go_to_definition(editor, wait_for):
    for file, marked, told in [
        (RIG, "pel|vis", "carries the legs"),
        (RIG, '"lH|and"', "lForearmTwist > lHand"),
        (STACK, '"f|k"', "[[op]]"),
    ]:
        editor.point(file, marked)
        assert told in editor.ask("hover")["contents"]["value"]
    for file, marked, home, line in [(MAP, '"t-p|ose"', RIG, "[poses.t-pose]"), (RULE, '"gro|unded"', STACK, "#")]:
        editor.point(file, marked)
        editor.nvim.exec_lua("vim.lsp.buf.definition()")
        wait_for(lambda home=home: Path(editor.nvim.current.buffer.name) == editor.workspace / home)
        assert editor.nvim.current.line.startswith(line)


@pytest.mark.parametrize(
    ("file", "marked", "name", "expected"),
    [
        (MAP, '"t-p|ose"', "arms up", {RIG: '[poses."arms up"]', MAP: 'target_pose = "arms up" # from'}),
        (RULE, '"sto|ut"', "burly", {"rigs/burly.toml": "lShldrBend", MAP: 'target = "burly"', RULE: '"burly"]'}),
        (RIG, "LeftPi|nky =", "Little", {RIG: "\nLittle = {", "rigs/actor.toml": "\nLittle = {"}),
    ],
)
def test_a_rename_reaches_every_file_and_leaves_the_workspace_sound(editor, rigcast, file, marked, name, expected):
    editor.point(file, marked)
    editor.nvim.exec_lua("vim.lsp.buf.rename(...)", name)
    editor.wait_for(lambda: name in editor.text())
    editor.nvim.command("wall")
    for changed, text in expected.items():
        assert text in (editor.workspace / changed).read_text()
    subprocess.run([rigcast, "-C", editor.workspace, "check"], check=True)


def test_the_daemons_findings_sit_on_the_line_that_owns_them(editor, start_daemon, wait_for):
    editor.open(RIG)
    start_daemon()
    editor.type_over("[0, 0, 30]", "[0, 0, 75|]")
    editor.nvim.command("write")

    def is_marked():
        found = [one for one in editor.diagnostics() if one["source"] == "rigcast review"]
        return any(
            editor.nvim.current.buffer[one["lnum"]].startswith(("lShldrBend", "[poses.t-pose]")) for one in found
        )

    wait_for(is_marked)
    editor.type_over("[0, 0, 75]", "[0, 0, 30|]")
    editor.nvim.command("write")
    wait_for(lambda: not is_marked())

from codecs import BOM_UTF8

import pytest

from phoneshell_pipeline.authoring.task_file import edit
from phoneshell_pipeline.grading import load_checker
from phoneshell_pipeline.tasks import SideEffects, load_task

RULES = SideEffects.model_validate(
    {"allow": [{"probe": "alarms", "row": {"time": "7:30 AM", "enabled": "On"}}], "never_tap": ["Löschen #1"]}
)
BLOCK = """\
side_effects:
  allow:
    - {probe: alarms, row: {time: '7:30 AM', enabled: 'On'}}
  never_tap: ['Löschen #1']"""
HEAD = "# Für später\nid: t  # the id\nname: t\ninstruction: Do it.\n"
CHECKS = "checks:\n- element_exists: About  # why\n  # and more"


def rewritten(tmp_path, content, comments=()):
    (path := tmp_path / "t.yaml").write_bytes(content)
    edit(path, RULES, comments, load_checker(tmp_path)).apply()
    return path.read_bytes()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_writing_keeps_comments_line_endings_and_encoding(tmp_path, newline, mark, encoding):
    def file(block):
        return f"{mark}{HEAD}{CHECKS}\n{block}\n# about the notes\nnotes: |\n  Text\n".replace("\n", newline)

    assert rewritten(tmp_path, file("").encode(encoding)) == file(BLOCK + "\n").encode(encoding)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HEAD + CHECKS, f"{HEAD}{CHECKS}\n{BLOCK}"),
        (f"---\n{HEAD}{CHECKS}\n...\n", f"---\n{HEAD}{CHECKS}\n{BLOCK}\n...\n"),
        (
            f"{HEAD}checks:\n- tapped: >\n    A\n\nnotes: x\n",
            f"{HEAD}checks:\n- tapped: >\n    A\n{BLOCK}\n\nnotes: x\n",
        ),
        (f"{HEAD}side_effects: {{}}  # none\n{CHECKS}", f"{HEAD}{BLOCK}  # none\n{CHECKS}"),
        (f"{HEAD}{CHECKS}\nSide_Effects:\n  # old\n  never_tap: ['#x']\n", f"{HEAD}{CHECKS}\n# old\n{BLOCK}\n"),
    ],
)
def test_the_block_finds_its_place(tmp_path, before, after):
    assert rewritten(tmp_path, before.encode()).decode() == after


@pytest.mark.parametrize(
    "text",
    [
        '{"id": "t", "name": "t", "instruction": "Do it.", "checks": [{"tapped": "A"}]}',
        '{"id": "t", "side_effects": {}, "name": "t", "instruction": "Do it.", "checks": [{"tapped": "A"}]}\n',
        '{"id": "t", "name": "t", "instruction": "Do it.", "checks": [{"tapped": "A"}], "side_effects": {}}\n',
        "  id: t\n  name: t\n  checks: [tapped: A]\n  instruction: Do it.\n",
    ],
)
def test_other_layouts_of_a_file_take_the_block(tmp_path, text):
    rewritten(tmp_path, BOM_UTF8 + text.encode(), ["A reason\nmax_steps: 1"])
    task = load_task(tmp_path / "t.yaml", load_checker(tmp_path).kinds)
    assert (task.side_effects, task.max_steps) == (RULES, 25)


def test_a_file_that_was_edited_meanwhile_is_left_alone(tmp_path):
    (path := tmp_path / "t.yaml").write_text(HEAD + CHECKS, encoding="utf-8")
    change = edit(path, RULES, (), load_checker(tmp_path))
    path.write_text("mine", encoding="utf-8")
    with pytest.raises(ValueError, match="edited meanwhile"):
        change.apply()
    assert path.read_text(encoding="utf-8") == "mine"


def test_every_phoneshell_task_takes_a_block_and_loses_no_line(corpus, tmp_path):
    paths = sorted((corpus / "phoneshell/environments").glob("*.yaml"))
    assert paths
    for path in paths:
        assert rewritten(tmp_path, path.read_bytes()).replace(f"\n{BLOCK}".encode(), b"") == path.read_bytes()


def test_an_edited_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "t.yaml").touch(mode=0o600)
    rewritten(tmp_path, (HEAD + CHECKS).encode())
    assert (path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [path])

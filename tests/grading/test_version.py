import ast
import shutil
from pathlib import Path

import pytest

import phoneshell_pipeline
from phoneshell_pipeline.base.hashing import code_digest
from phoneshell_pipeline.grading.version import checker_version, deciding_files

PACKAGE = Path(phoneshell_pipeline.__file__).parent
DECIDE_NOTHING = {"errors", "base", "evidence.grades", "evidence.rows", "evidence.store"}
"""Plumbing, and the shape of what grading writes."""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "decides"),
    [
        ("grading/rules.py", True),
        ("grading/answers/new_reader.py", True),
        ("tasks/checks.py", True),
        ("evidence/evidence.py", True),
        ("regrading/entries.py", True),
        ("authoring/lint.py", False),
        ("tasks/catalog.py", False),
        ("report/build.py", False),
    ],
)
def test_only_code_that_decides_a_grade_changes_the_version(tmp_path, file, decides):
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / file).parent.mkdir(exist_ok=True)
    with (copy / file).open("a") as source:
        source.write("\nLIMIT = 3\n")
    assert (checker_version(copy) != checker_version()) is decides


def test_words_for_readers_do_not_change_a_hash_of_code():
    plain = b"class A:\n    x: Annotated[int, 'a'] = 1\n    def f(self): return 'a'"
    worded = b'''"""Module."""
class A:
    "Class."
    x: Annotated[int, "b"] = 1
    "Attribute."
    def f(self):  # a comment
        "Method."
        return ("a")
'''
    assert code_digest([plain]) == code_digest([worded])
    for old, new in ((b"return 'a'", b"return 'b'"), (b"= 1", b"= 0"), (b"int", b"str")):
        assert code_digest([plain]) != code_digest([plain.replace(old, new)])


def test_the_version_covers_all_that_the_covered_code_imports():
    covered = deciding_files(PACKAGE)
    imported = {
        node.module.removeprefix("phoneshell_pipeline.")
        for path in covered
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("phoneshell_pipeline.")
    }
    modules = {name for name in imported if not {name, name.partition(".")[0]} & DECIDE_NOTHING}
    files = {PACKAGE.joinpath(*name.split(".")).with_suffix(".py") for name in modules}
    assert {path for path in files if path.exists()} <= set(covered)

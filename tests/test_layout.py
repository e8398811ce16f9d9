import re
from collections import Counter
from pathlib import Path

import phoneshell_pipeline


def test_no_two_classes_share_a_name():
    sources = (path.read_text(encoding="utf-8") for path in Path(phoneshell_pipeline.__file__).parent.rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert "Project" in names
    assert [name for name, count in names.items() if count > 1] == []

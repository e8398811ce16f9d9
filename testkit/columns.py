"""The tables section of docs/store.md, from the records. `python -m testkit.columns` writes it again."""

from phoneshell_pipeline.evidence import TABLES, Grade, PastGrade, Reflection, rows
from testkit.lab import CHECKOUT

PAGE = CHECKOUT / "docs" / "store.md"
HEADING = "## Tables\n"
_TYPES = {"string": "text", "int64": "integer", "double": "number", "timestamp[us, tz=UTC]": "time"}


def _type(kind):
    return f"list of {_type(kind.value_type)}" if kind.num_fields else _TYPES.get(str(kind), str(kind))


def section():
    lines = [HEADING, "Every table also has `sweep`, the sweep's name. Times are in UTC."]
    for kind in TABLES:
        extends = kind in (PastGrade, Reflection)
        skipped = rows.descriptions(Grade) if extends else ["sweep"]
        lines += ["", f"### `{kind.table}`", "", kind.__doc__ + " It has the columns of `grades`, and:" * extends, ""]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [
            f"| `{name}` | {_type(rows.schema(kind).field(name).type)} | {text.replace('|', '&#124;')} |"
            for name, text in rows.descriptions(kind).items()
            if name not in skipped
        ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text(encoding="utf-8").partition(HEADING)[0] + section(), encoding="utf-8")

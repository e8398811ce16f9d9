"""The rows that a re-grade files in `grade_history`."""

from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from phoneshell_pipeline.evidence import PastGrade
from phoneshell_pipeline.evidence import rows as codec

CHECK_COLUMNS = ("attempt_id", "expected", "holds", "found")


def past_grades(replaced: pa.Table, checks: pa.Table, when: datetime) -> pa.Table:
    """The replaced grades, each with what its checks found. The old `check_results` are deleted afterwards."""
    holds = pc.fill_null(pc.cast(checks["holds"], pa.string()), "unknown")
    checks = checks.set_column(checks.schema.get_field_index("holds"), "holds", holds)
    lists = checks.group_by("attempt_id", use_threads=False).aggregate([(name, "list") for name in CHECK_COLUMNS[1:]])
    lists = lists.take(pc.index_in(replaced["attempt_id"], value_set=lists["attempt_id"]))
    schema = codec.schema(PastGrade)
    past = replaced.append_column(
        "replaced_at", pa.repeat(pa.scalar(when, schema.field("replaced_at").type), len(lists))
    )
    for name in CHECK_COLUMNS[1:]:
        field = schema.field(f"checks_{name}")
        past = past.append_column(field, pc.fill_null(lists[f"{name}_list"], pa.scalar([], field.type)))
    return past

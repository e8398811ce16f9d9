"""Starting Arrow without pandas."""

import sys

import pyarrow as pa


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ImportError(name)


def start_arrow_without_pandas() -> None:
    """Arrow's first conversion imports pandas, to see whether the value is a pandas one. That takes half a second.

    If the import fails then, Arrow stops asking. It still imports pandas for whoever calls `to_pandas`.
    """
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)

"""Short, stable hashes."""

import ast
import hashlib
import uuid
from collections.abc import Iterable
from typing import Any

import orjson


def digest(value: Any) -> str:
    """A short, stable hash of anything that JSON can hold."""
    return hashlib.sha256(orjson.dumps(value, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def built_in_identity(name: str) -> str:
    """The `uuid` that our own simulated phone of this name reports, so that it is not taken for an Xcode Simulator."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"phoneshell-pipeline/{name}")).upper()


def code_digest(sources: Iterable[bytes]) -> str:
    """A hash of Python source that ignores its layout, comments, docstrings and the descriptions in `Annotated`."""
    return digest([_shape(ast.parse(source)) for source in sources])


def _shape(node: object) -> object:
    """A syntax tree as plain data. Unlike `ast.dump` and `ast.unparse`, it is the same in every Python version."""
    match node:
        case ast.Subscript(ast.Name("Annotated"), ast.Tuple(parts)):
            return _shape([part for part in parts if not isinstance(part, ast.Constant)])
        case ast.AST():
            fields = {key: _shape(part) for key, part in ast.iter_fields(node) if part is not None}
            return [type(node).__name__, {key: part for key, part in fields.items() if part}]
        case list():
            return [_shape(n) for n in node if not (isinstance(n, ast.Expr) and isinstance(n.value, ast.Constant))]
    return ascii(node)

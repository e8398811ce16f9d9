"""The docstrings under a class's attributes, which Python itself does not keep."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def attribute_docstrings(cls: type, base: type) -> dict[str, str]:
    """Each attribute's docstring, by name. It covers the class and its parents, up to but not including `base`."""
    found = {}
    for each in reversed(cls.__mro__[: cls.__mro__.index(base)]):
        for pair in pairwise(_class_bodies(each.__module__).get(each.__name__, ())):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


@cache
def _class_bodies(module: str) -> dict[str, list[ast.stmt]]:
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {node.name: node.body for node in tree.body if isinstance(node, ast.ClassDef)}

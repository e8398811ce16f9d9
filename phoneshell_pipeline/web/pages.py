"""HTML from templates. A page carries its own style and script, so that it works as a file with no network."""

import base64
import hashlib
import re
from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from phoneshell_pipeline.web.leftovers import leftovers_in_words

_STATIC = Path(__file__).with_name("static")


@cache
def static(name: str) -> Markup:
    """One of our own files under `static/`, to be put in a page as it is."""
    return Markup((_STATIC / name).read_text(encoding="utf-8"))


@cache
def content_policy() -> str:
    """A page may load nothing from elsewhere, and run no script but the files under `static/`."""
    digests = (hashlib.sha256(static(path.name).encode()).digest() for path in sorted(_STATIC.glob("*.js")))
    scripts = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests) or "'none'"
    return (
        f"default-src 'none'; script-src {scripts}; style-src 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'"
    )


def prose(text: str) -> Markup:
    """One of our own sentences, with what stands between backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
environment.globals.update(static=static, content_policy=content_policy, served=False)
environment.filters.update(prose=prose, leftovers_in_words=leftovers_in_words)


def render(template: str, **values: object) -> str:
    """`served=True` says that the review server is behind the page, so that it may link to the other pages."""
    return environment.get_template(template).render(values)

"""The page at `/`: one document, which may load nothing and call only its own server."""

import hashlib
import re
from base64 import b64encode
from importlib.resources import files

import jinja2

from diin_tf.checking.report import drawing


def page(can_check: bool, needs_key: bool) -> tuple[str, dict[str, str]]:
    """Its HTML and its headers."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    source, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.html", "page.js")
    )
    html = environment.from_string(source).render(
        can_check=can_check, needs_key=needs_key, drawing_style=drawing.style(), script=script
    )
    policy = (
        f"default-src 'none'; script-src {_hashes('script', html)};"
        f" style-src {_hashes('style', html)}; connect-src 'self'; img-src data:;"
        " base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return html, {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}


def _hashes(tag: str, html: str) -> str:
    contents = re.findall(f"<{tag}>(.*?)</{tag}>", html, re.S)
    digests = (b64encode(hashlib.sha256(content.encode()).digest()) for content in contents)
    return " ".join(f"'sha256-{digest.decode()}'" for digest in digests)

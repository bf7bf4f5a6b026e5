"""Showing a URL without its password."""

import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
_AFTER_SCHEME = re.compile(
    r"(?:[^/?#]*@)?(?P<host>(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?)(?P<rest>[/?#][^@]*)?"
)


def redact(url: str) -> str:
    """The scheme, host and port of `url`, with `...` for what follows them. Never raises.

    Cameras and webhooks also take secrets in the path and the query, so neither is shown. An `@`
    after a `/`, `?` or `#` may end a password or be part of one. Then no part is sure to be the
    host, and only the scheme is shown. A bare `host:port` is treated alike.
    """
    scheme = found[0] if (found := _SCHEME.match(url)) else ""
    parts = _AFTER_SCHEME.fullmatch(url.removeprefix(scheme))
    if parts is None:
        return f"{scheme}..."
    return scheme + parts["host"] + ("" if parts["rest"] in (None, "/") else "/...")

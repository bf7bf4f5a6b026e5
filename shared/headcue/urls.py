"""URLs that may hold a password."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*://"
_HOST = r"(?:[\w.-]+|\[[0-9a-fA-F:.]+\])(?::\d{1,5})?"
_UNAMBIGUOUS = re.compile(rf"(?:[^/?#]*@)?(?P<host>{_HOST})(?P<rest>[/?#][^@]*)?")


def redact(url: str) -> str:
    """The scheme, host and port of `url`, with `...` for what follows them. Never raises.

    Cameras and webhooks also take secrets in the path and the query, so neither is shown. An `@`
    after a `/`, `?` or `#` may end a password or be part of one. Then no part is sure to be the
    host, and only the scheme is shown. A bare `host:port` is treated alike.
    """
    scheme = found[0] if (found := re.match(_SCHEME, url)) else ""
    parts = _UNAMBIGUOUS.fullmatch(url.removeprefix(scheme))
    if parts is None:
        return f"{scheme}..."
    return scheme + parts["host"] + ("" if parts["rest"] in (None, "/") else "/...")


def redact_arguments(message: str, arguments: Iterable[str]) -> str:
    """Redact the URLs of a command line in `message`, also where they were taken for paths."""
    urls = [found[0] for word in arguments if (found := re.search(f"{_SCHEME}.+", word))]
    for url in sorted(urls, key=len, reverse=True):
        message = message.replace(url, redact(url)).replace(str(Path(url)), redact(url))
    return message


def may_hold_password(text: str) -> bool:
    """Whether a path or a setting looks like a URL, even a mistyped one, so is not to be shown."""
    return re.search(r"\w\w:/|:.*@|[/?].*=", text) is not None


def shows_host(url: str) -> bool:
    """Whether `redact` can tell the host from the password."""
    return not redact(url).endswith("://...")


def quote_password(url: str) -> str:
    """Percent-encode a password that was typed as it is, such as `rtsp://admin:a/b#c@camera`.

    The URL is left alone if it is valid already, or if more than one `@` could end the password.
    """
    user = re.match(rf"{_SCHEME}[^:/?#]+:", url)
    if user is None or re.match(rf"{_SCHEME}(?:[^/?#]*@)?{_HOST}(?:[/?#]|$)", url):
        return url
    rest = url[user.end() :]
    ends = [found.start() for found in re.finditer(rf"@(?={_HOST}(?:[/?#]|$))", rest)]
    if len(ends) != 1:
        return url
    return user[0] + quote(rest[: ends[0]], safe="%", errors="surrogateescape") + rest[ends[0] :]

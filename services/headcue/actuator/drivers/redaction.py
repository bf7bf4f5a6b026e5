"""Takes passwords and tokens out of what a driver reports."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from headcue.actuator.profile import Profile
from headcue.urls import redact

_URL = re.compile(r"[a-z][a-z0-9+.-]*://\S+", re.IGNORECASE)
_URL_PART = re.compile(r"[^:/?#@&=;]+")
_SECRET_NAME = re.compile("token|pass|secret|key|auth|credential", re.IGNORECASE)


def shown_address(profile: Profile) -> str:
    """A serial port's path holds no secret."""
    return profile.address if profile.address.startswith("/dev/") else redact(profile.address)


def without_secrets(text: str, profile: Profile) -> str:
    """A library's error may quote a whole URL, or any part of the address or the options."""
    text = _URL.sub(lambda url: redact(url[0]), text)
    secrets = set(_secret_options(profile.options))
    if shown_address(profile) != profile.address:
        secrets |= _hidden_parts(profile.address)
    for secret in sorted(secrets, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "...", text)
    return text


def _hidden_parts(url: str) -> set[str]:
    parts = set(_URL_PART.findall(url)) - set(_URL_PART.findall(redact(url)))
    return parts | set(map(unquote, parts))


def _secret_options(value: object, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _secret_options(inner, f"{name}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _secret_options(inner, name)
    elif value and _SECRET_NAME.search(name):
        yield str(value)
    elif isinstance(value, str) and _URL.match(value):
        yield from _hidden_parts(value)

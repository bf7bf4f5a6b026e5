"""The kind of a label, as people type it."""

import re
import unicodedata

_SPELLINGS = {"nod": r"nod(s|ding)?", "shake": r"shak(es?|ing)"}


def read_kind(text: str) -> str:
    """`nod` for `Nod.`, `nodding` or `head nod`, and so for `shake`. Other words are kept."""
    word = unicodedata.normalize("NFKC", text).strip().lower()
    for kind, spelling in _SPELLINGS.items():
        if re.fullmatch(rf"(head[ _-]?)?{spelling}\.?", word):
            return kind
    return word


def doubt_about(kind: str) -> str | None:
    """`nod?` or `nodd` must not pass in silence for some other movement."""
    if kind not in _SPELLINGS and re.search("nod|shak", kind):
        return f"{kind[:40]!r} is not quite nod or shake (for another movement, write other)"
    return None

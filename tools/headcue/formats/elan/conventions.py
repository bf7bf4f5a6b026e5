"""What marks an ELAN file, and its tiers, as headcue's."""

import hashlib
from collections.abc import Iterable

VERSION = 2
"""Version 1 has a tier `face N` for each face id, and no `DIGEST`."""
MAX_TIME_S = 2**31 / 1000
"""Beyond ELAN's integers. Later times, such as dates, are counted from the first pose."""

VERSION_KEY, SOURCE, ZERO = "headcue.version", "headcue.source", "headcue.zero_s"
PEOPLE, DIGEST = "headcue.people", "headcue.digest"
"""The header's properties. `PEOPLE` is a JSON list of the people's tiers, from left to right."""

GESTURE_TYPE, UNSEEN_TYPE, MEASURE_TYPE = "head gesture", "headcue visibility", "headcue measure"
NOBODY_TIER = "face not visible"
UNSEEN = "not visible"


def digest_of(tiers: Iterable[Iterable[tuple[float, float, str]]]) -> str:
    """Of each tier's starts and ends in milliseconds, and values. It survives copying the file,
    saving it in ELAN and renaming its tiers, but not moving a gesture to another person."""
    spans = (sorted(f"{start:.0f} {end:.0f} {value}" for start, end, value in t) for t in tiers)
    return hashlib.sha256(ascii(sorted(filter(None, spans))).encode()).hexdigest()

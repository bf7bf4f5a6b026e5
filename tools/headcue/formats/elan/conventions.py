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


def digest_of(gestures: Iterable[tuple[float, float, str]]) -> str:
    """Of starts and ends in milliseconds, and values. It survives copying, and saving in ELAN."""
    spans = sorted((round(start), round(end), value) for start, end, value in gestures)
    return hashlib.sha256(ascii(spans).encode()).hexdigest()

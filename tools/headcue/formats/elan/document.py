"""Any valid ELAN file, as tiers of timed values and linked files."""

import json
import math
import os
from collections import defaultdict
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from pympi.Elan import Eaf

from headcue.errors import UserError
from headcue.formats.elan import conventions as own

MAX_FILE_BYTES = 100_000_000


class Annotation(NamedTuple):
    start_ms: float
    end_ms: float
    """NaN where it is not aligned with the media."""
    value: str


class Tier(NamedTuple):
    name: str
    type: str
    parent: str | None
    annotations: list[Annotation]


class Media(NamedTuple):
    links: list[str]
    is_video: bool
    offset_s: float

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(PurePosixPath(self.links[0].replace("\\", "/")).name)


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise UserError(f"{path} is over 100 MB, too large for an ELAN file. Split it.")
            eaf = Eaf(path, suppress_version_warning=True)
            self.properties: dict[str, str] = dict(eaf.properties)
            if int(self.properties.get(own.VERSION_KEY, own.VERSION)) > own.VERSION:
                raise UserError(
                    f"{path} was written by a later headcue. Upgrade headcue to use it."
                )
            self.tiers = _tiers(eaf)
            self.people = [str(name) for name in json.loads(self.properties.get(own.PEOPLE, "[]"))]
            self.media = sorted(map(_media, eaf.media_descriptors), key=lambda m: not m.is_video)
            self.zero_s = float(self.properties.get(own.ZERO, 0))
            math.floor(self.zero_s)  # refuses NaN and infinity
        except UserError:
            raise
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except Exception:  # pympi raises the base class itself
            cause = "is damaged, or is not an ELAN file. Save it from ELAN"
            raise UserError(f"{path} {cause}.") from None

    def media_for(self, described: Path | None) -> list[Media]:
        """The linked files that `described` may be, or be made from. Videos come first."""
        name, stem = (described.name, described.stem.casefold()) if described else ("", "")
        return (
            [media for media in self.media if media.name.name == name]
            or [m for m in self.media if m.is_video and stem in _names(m)]
            or [media for media in self.media if media.is_video]
            or [media for media in self.media if stem in _names(media)]
            or self.media
        )

    def source(self) -> Path | None:
        """The video or table that was annotated, or else a linked video, if it is still there."""
        links = [self.properties.get(own.SOURCE)]
        links += [link for media in self.media_for(self.path)[:1] for link in media.links]
        places = (self.path.parent / link.removeprefix("file:") for link in links if link)
        return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113


def _names(media: Media) -> tuple[str, str]:
    return media.name.stem.casefold(), media.name.name.casefold()


def _media(descriptor: dict[str, str]) -> Media:
    urls = [url for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL") if (url := descriptor.get(key))]
    is_video = not descriptor.get("MIME_TYPE", "").startswith("audio")
    links = [*map(unquote, urls), *urls] or [""]  # ELAN escapes some, and not others
    return Media(links, is_video, int(descriptor.get("TIME_ORIGIN", 0)) / 1000)


def _tiers(eaf: Eaf) -> list[Tier]:
    """A symbolic annotation has its parent's time, shared evenly with any siblings on its tier.
    pympi's own methods fail where such a tier lies under a subdivided one."""
    slots_ms = {slot: math.nan if ms is None else ms for slot, ms in eaf.timeslots.items()}
    aligned_ms: dict[str, tuple[float, float]] = {}
    parents = {}
    for aligned, symbolic, *_ in eaf.tiers.values():
        aligned_ms |= {key: (slots_ms[a[0]], slots_ms[a[1]]) for key, a in aligned.items()}
        families: defaultdict[str, list[str]] = defaultdict(list)
        for key, (parent, *_) in symbolic.items():
            parents[key] = parent, len(families[parent]), families[parent]
            families[parent].append(key)

    @cache
    def span_ms(key: str) -> tuple[float, float]:
        if key in aligned_ms:
            return aligned_ms[key]
        parent, index, family = parents[key]
        start_ms, end_ms = span_ms(parent)
        length_ms = (end_ms - start_ms) / len(family)
        return start_ms + index * length_ms, start_ms + (index + 1) * length_ms

    tiers = []
    for name, (aligned, symbolic, attributes, _) in eaf.tiers.items():
        values = {key: a[2] for key, a in aligned.items()} | {k: a[1] for k, a in symbolic.items()}
        annotations = [Annotation(*span_ms(key), value or "") for key, value in values.items()]
        kind, parent = attributes.get("LINGUISTIC_TYPE_REF", ""), attributes.get("PARENT_REF")
        tiers.append(Tier(name, kind, parent, annotations))
    return tiers

"""Writing EAF 3.0. Each person has a tier of gestures, with their measures on dependent tiers."""

import json
import mimetypes
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from pympi.Elan import Eaf, to_adocument

from headcue.formats.elan import conventions as own

MEASURES = {
    "cycles": "g", "amplitude_deg": ".1f", "peak_speed_deg_s": ".1f", "frequency_hz": ".2f",
    "first_direction": "",
}  # fmt: skip
"""The fields that get a dependent tier, and their formats."""


class PersonTier(NamedTuple):
    name: str
    gestures: Sequence[Mapping[str, Any]]
    """The fields of `gesture.ended`, in order of time. ELAN forbids overlaps within a tier."""
    unseen_s: Sequence[tuple[float, float]]


def render(
    people: Sequence[PersonTier],
    span_s: tuple[float, float],
    *,
    source: Path,
    video: Path | None,
    folder: Path,
) -> bytes:
    """The file, for a place in `folder`. The same arguments give the same bytes."""
    zero_s = 0.0 if 0 <= span_s[0] < own.MAX_TIME_S / 2 else span_s[0]
    eaf = _empty_document()
    if video:
        kind = mimetypes.MimeTypes().guess_type(video.name)[0] or "video/*"
        eaf.add_linked_file(video.absolute().as_uri(), _relative(video, folder), kind)

    def annotate(tier: str, start_s: float, end_s: float, value: str) -> tuple[int, int, str]:
        start_ms = max(0, round(1000 * (start_s - zero_s)))
        annotation = start_ms, max(start_ms + 1, round(1000 * (end_s - zero_s))), value
        eaf.add_annotation(tier, *annotation)
        return annotation

    written, names = [], [_printable(person.name) for person in people]
    for name, person in zip(names, people, strict=True):
        eaf.add_tier(name, own.GESTURE_TYPE, part=name, ann="headcue")
        written.append(
            [annotate(name, g["start_s"], g["end_s"], g["kind"]) for g in person.gestures]
        )
        for measure, form in MEASURES.items():
            eaf.add_tier(tier := f"{name} {measure}", own.MEASURE_TYPE, name, part=name)
            # pympi's own method searches the whole parent tier for each annotation.
            for parent, gesture in zip(eaf.tiers[name][0], person.gestures, strict=True):
                if gesture.get(measure) is not None:
                    reference = (parent, format(gesture[measure], form), None, None)
                    eaf.tiers[tier][1][eaf.generate_annotation_id()] = reference
        eaf.add_tier(tier := f"{name} {own.UNSEEN}", own.UNSEEN_TYPE, part=name)
        for gap_s in person.unseen_s:
            annotate(tier, *gap_s, own.UNSEEN)
    if not people:
        eaf.add_tier(own.NOBODY_TIER, own.UNSEEN_TYPE)
        annotate(own.NOBODY_TIER, *span_s, own.UNSEEN)
    eaf.properties = [
        ("lastUsedAnnotationId", eaf.maxaid),
        (own.VERSION_KEY, own.VERSION),
        (own.SOURCE, _relative(source, folder)),
        (own.ZERO, zero_s),
        (own.PEOPLE, json.dumps(names)),
        (own.DIGEST, own.digest_of(written)),
    ]
    document = to_adocument(eaf, pretty=False)
    ElementTree.indent(document)  # pympi's way takes nearly twice the memory
    return bytes(ElementTree.tostring(document, "UTF-8", xml_declaration=True))


def _empty_document() -> Eaf:
    eaf = Eaf(author="headcue")
    eaf.adocument |= {
        "DATE": "1970-01-01T00:00:00+00:00",
        "VERSION": "3.0",
        "FORMAT": "3.0",
        "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
    }
    eaf.header = {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    eaf.remove_tier("default")
    eaf.add_linguistic_type(own.GESTURE_TYPE)
    eaf.add_linguistic_type(own.UNSEEN_TYPE)
    eaf.add_linguistic_type(own.MEASURE_TYPE, "Symbolic_Association", timealignable=False)
    return eaf


def _relative(path: Path, folder: Path) -> str:
    relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    return _printable(relative if relative.startswith("../") else f"./{relative}")


def _printable(text: str) -> str:
    """A name may hold what XML cannot."""
    return re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)

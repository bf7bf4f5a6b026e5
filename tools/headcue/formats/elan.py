"""ELAN files: a tier of gestures for each face, and one for when no face is visible."""

import itertools
import math
import mimetypes
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from pympi.Elan import Eaf, to_adocument

from headcue.errors import UserError
from headcue.formats.labels import Label, doubt_about, read_kind

VERSION = 1
UNSEEN_TIER, UNSEEN_VALUE = "face not visible", "not visible"
MAX_TIME_S = 2**31 / 1000
"""Beyond ELAN's integers. Later times, such as dates, are counted from the first pose."""
MAX_FILE_BYTES = 100_000_000

_VERSION, _SOURCE, _ZERO = "headcue.version", "headcue.source", "headcue.zero_s"
_FACE_TIER = re.compile(r"\s*face[ _-]*?(-?\d{1,16})(?!\d)", re.IGNORECASE)
_KINDS = ("nod", "shake")


def render(
    gestures: Iterable[Label],
    face_ids: Sequence[int],
    unseen_s: Iterable[tuple[float, float]],
    *,
    first_s: float,
    source: Path,
    video: Path | None,
    folder: Path,
) -> bytes:
    """The file, for a place in `folder`. The same arguments give the same bytes."""
    zero_s = 0.0 if 0 <= first_s < MAX_TIME_S / 2 else first_s
    eaf = Eaf(author="headcue")
    eaf.adocument["DATE"] = "1970-01-01T00:00:00+00:00"
    eaf.header = {"MEDIA_FILE": "", "TIME_UNITS": "milliseconds"}
    eaf.remove_tier("default")
    if video:
        kind = mimetypes.MimeTypes().guess_type(video.name)[0] or "video/*"
        url = "file:///" + video.absolute().as_posix().lstrip("/")
        eaf.add_linked_file(_printable(url), _relative(video, folder), kind)

    def span_ms(start_s: float, end_s: float) -> tuple[int, int]:
        start_ms = max(0, round(1000 * (start_s - zero_s)))
        return start_ms, max(start_ms + 1, round(1000 * (end_s - zero_s)))

    lanes: dict[int | None, list[list[tuple[int, int, str]]]] = {i: [[]] for i in face_ids}
    for gesture in sorted(gestures, key=lambda gesture: gesture.start_s):
        # ELAN forbids overlaps within a tier, so a shake during a nod needs a second one.
        start_ms, end_ms = span_ms(gesture.start_s, gesture.end_s)
        own = lanes[gesture.face_id]
        if all(lane and lane[-1][1] > start_ms for lane in own):
            own.append([])
        free = next(lane for lane in own if not lane or lane[-1][1] <= start_ms)
        free.append((start_ms, end_ms, gesture.kind))
    tiers = {
        f"face {face_id}" + (f" ({index + 1})" if index else ""): lane
        for face_id, own in lanes.items()
        for index, lane in enumerate(own)
    }
    tiers[UNSEEN_TIER] = [(*span_ms(*span), UNSEEN_VALUE) for span in unseen_s]
    for tier, annotations in tiers.items():
        eaf.add_tier(tier, ann="headcue")
        for annotation in annotations:
            eaf.add_annotation(tier, *annotation)
    eaf.properties = [
        ("lastUsedAnnotationId", eaf.maxaid),
        (_VERSION, VERSION),
        (_SOURCE, _relative(source, folder)),
        (_ZERO, zero_s),
    ]
    document = to_adocument(eaf, pretty=False)
    ElementTree.indent(document)  # pympi's way takes nearly twice the memory
    return bytes(ElementTree.tostring(document, "UTF-8", xml_declaration=True))


def read_labels(path: Path) -> list[Label]:
    """Everything on the tiers named `face N`, and `nod` and `shake` on others. Sorted by start."""
    eaf, tiers, zero_s = _parse(path)
    found: list[tuple[Label, str]] = []
    for tier, annotations in tiers.items():
        face = None if eaf.tiers[tier][1] else _FACE_TIER.match(tier)
        for start_ms, end_ms, value, *_ in annotations:
            kind = read_kind(value)
            if not face and kind not in _KINDS:
                continue
            if start_ms is None or end_ms is None or not start_ms <= end_ms < 1000 * MAX_TIME_S:
                raise UserError(f"{path}: a label on tier {tier!r} has no proper time. Align it.")
            if doubt := doubt_about(kind) if kind else "the annotation is empty":
                raise UserError(
                    f"{path}, tier {tier!r} at {start_ms / 1000:.3f} s: {doubt}. "
                    "Correct or delete it."
                )
            face_id = int(face[1]) if face else None
            start_s, end_s = (round(zero_s + ms / 1000, 6) for ms in (start_ms, end_ms))
            found.append((Label(kind, start_s, end_s, face_id), tier))
    found.sort(key=lambda pair: pair[0].start_s)
    _refuse_rival_tiers(path, found)
    return [label for label, _ in found]


def source_of(path: Path) -> Path | None:
    """The video or table that was annotated, or else the linked video, if it is still there."""
    eaf = _parse(path)[0]
    links = [dict(eaf.properties).get(_SOURCE)]
    for media in eaf.media_descriptors[:1]:
        links += [media.get("RELATIVE_MEDIA_URL"), media.get("MEDIA_URL")]
    places = (path.parent / link.removeprefix("file:") for link in links if link)
    return next((place for place in places if os.path.isfile(place)), None)  # noqa: PTH113


def _parse(path: Path) -> tuple[Eaf, dict[str, list[Any]], float]:
    """The document, its annotations by tier, and the source's time at ELAN's zero."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"{path} is over 100 MB, too large for an ELAN file. Split it.")
        eaf = Eaf(path, suppress_version_warning=True)
        tiers = {tier: eaf.get_annotation_data_for_tier(tier) for tier in eaf.get_tier_names()}
        properties = dict(eaf.properties)
        version = int(properties.get(_VERSION, VERSION))
        offsets_ms = [int(media.get("TIME_ORIGIN", 0)) for media in eaf.media_descriptors[:1]]
        zero_s = float(properties.get(_ZERO, 0)) + sum(offsets_ms) / 1000
        math.floor(zero_s)  # refuses NaN and infinity
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except Exception:  # pympi raises the base class itself
        raise UserError(f"{path} is damaged, or is not an ELAN file. Save it from ELAN.") from None
    if version > VERSION:
        raise UserError(f"{path} was written by a later headcue. Upgrade headcue to use it.")
    return eaf, tiers, zero_s


def _refuse_rival_tiers(path: Path, found: list[tuple[Label, str]]) -> None:
    """Two people's tiers, or two annotators', must not be taken for one person's gestures."""
    for kind in _KINDS:
        labels = [(label, tier) for label, tier in found if label.kind == kind]
        rivals = sorted({tier for label, tier in labels if label.face_id is None})
        for (early, one), (late, other) in itertools.pairwise(labels):
            same_face = early.face_id == late.face_id or None in (early.face_id, late.face_id)
            if same_face and one != other and late.start_s < early.end_s:
                rivals = [one, other]
        if len(rivals) > 1:
            raise UserError(
                f"{path}: the tiers {rivals[0]!r} and {rivals[1]!r} both mark {kind}s, perhaps of "
                "one face. Name each person's tier `face N`, by face_id, and delete any copy."
            )


def _relative(path: Path, folder: Path) -> str:
    relative = Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    return _printable(relative if relative.startswith("../") else f"./{relative}")


def _printable(text: str) -> str:
    """A file's name may hold what XML cannot."""
    return re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)

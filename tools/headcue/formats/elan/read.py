"""The nods and shakes in an ELAN file, whose they are, and what else it holds."""

import itertools
import re
from pathlib import Path

from headcue.errors import UserError
from headcue.formats.elan import conventions as own
from headcue.formats.elan.document import Document, Tier
from headcue.formats.labels import (
    OTHER,
    Annotations,
    Coding,
    Label,
    Who,
    doubt_about,
    kind_named_in,
)

_NUMBERED_TIER = re.compile(r"\s*(face|person)[ _-]*?(-?\d{1,16})(?!\d)", re.IGNORECASE)
_KINDS = ("nod", "shake")

_Found = list[tuple[Label, str]]
"""Each label, with its tier."""


def read_elan(path: Path, coding: Coding, described: Path | None = None) -> Annotations:
    """Everything on a person's own tier, and the nods and shakes on any other.

    Times are on the clock of `described`, the video or poses that the file is about.
    """
    document, result = Document(path), Annotations()
    media = document.media_for(described)
    zero_s = document.zero_s + (media[0].offset_s if media else 0)
    if len({each.offset_s for each in media}) > 1:
        result.notes.append(
            f"{path} links several files with different offsets. That of {media[0].name} is used. "
            "For another, give the input that file's name."
        )
    tiers = [tier for tier in document.tiers if not _is_bookkeeping(tier)]
    result.tiers = [tier.name for tier in tiers]
    if coding.tiers and coding.tiers.keys().isdisjoint(result.tiers):
        names = ", ".join(map(repr, result.tiers))
        raise UserError(f"{path} has no tier that --tier names. It has {names or 'none'}.")
    found: _Found = []
    for tier in tiers:
        if not coding.tiers or tier.name in coding.tiers:
            found += _read_tier(document, tier, coding, zero_s, result)
        else:
            result.ignored.update((f"tier {tier.name!r}", a.value) for a in tier.annotations)
    parents = {tier.name: tier.parent for tier in tiers}
    marked = {(label[:3], tier) for label, tier in found}
    found = [(label, tier) for label, tier in found if (label[:3], parents[tier]) not in marked]
    found.sort(key=lambda pair: pair[0].start_s)
    found = _with_rivals_apart(found, coding, result)
    _refuse_copies(path, found)
    result.labels = [label for label, _ in found]
    ends_ms = (a.end_ms for tier in document.tiers for a in tier.annotations if a.end_ms > 0)
    result.last_s = zero_s + max(ends_ms, default=0) / 1000
    result.unchanged = _is_unchanged(document, {tier for _, tier in found})
    return result


def _is_unchanged(document: Document, labelled: set[str]) -> bool:
    """Whether headcue's tiers are as it wrote them, and no others are among the `labelled`."""
    ours = {tier.name: tier.annotations for tier in document.tiers if tier.type == own.GESTURE_TYPE}
    written = document.properties.get(own.DIGEST)
    return labelled <= ours.keys() and written == own.digest_of(ours.values())


def _is_bookkeeping(tier: Tier) -> bool:
    return tier.type in (own.MEASURE_TYPE, own.UNSEEN_TYPE) or tier.name == own.NOBODY_TIER


def _written_place(document: Document, tier: Tier) -> int | None:
    """That of a tier which headcue wrote. Once renamed, it is known by its dependent tiers."""
    dependents = {each.name for each in document.tiers if each.parent == tier.name}
    for place, name in enumerate(document.people):
        if f"{name} cycles" in dependents:
            return place
    return document.people.index(tier.name) if tier.name in document.people else None


def _owner(document: Document, tier: Tier) -> tuple[int | None, Who | None]:
    """The face id or the person that headcue's own names for tiers stand for."""
    if (place := _written_place(document, tier)) is not None:
        return None, place
    numbered = None if tier.parent else _NUMBERED_TIER.match(tier.name)
    if numbered and numbered[1].lower() == "face":
        return int(numbered[2]), None
    # A lab's own `Person 1` is no place in the picture, and may count from 1.
    return None, int(numbered[2]) if numbered and document.people else None


def _read_tier(
    document: Document, tier: Tier, coding: Coding, zero_s: float, result: Annotations
) -> _Found:
    face_id, person = _owner(document, tier)
    is_ours = (face_id, person) != (None, None)
    if coding.tiers.get(tier.name) is not None:
        face_id, person = None, coding.tiers[tier.name]
    if person is not None:
        is_named = _written_place(document, tier) is not None and tier.name != f"person {person}"
        result.people[person] = tier.name if is_named else result.people.get(person, "")
    found = []
    for start_ms, end_ms, value in tier.annotations:
        kind = coding.kind_of(value) or kind_named_in(tier.name) or ""
        if kind not in (*_KINDS, OTHER):
            result.ignored[f"tier {tier.name!r}", value] += 1
        if not is_ours and kind not in (*_KINDS, *coding.values.values()):
            continue
        where = f"{document.path}, tier {tier.name!r}"
        if not start_ms <= end_ms < 1000 * own.MAX_TIME_S:
            raise UserError(f"{where}: a label has no proper time. Align it.")
        if doubt := doubt_about(kind) if kind else "the annotation is empty":
            raise UserError(f"{where} at {start_ms / 1000:.3f} s: {doubt}. Correct or delete it.")
        start_s, end_s = (round(zero_s + ms / 1000, 6) for ms in (start_ms, end_ms))
        found.append((Label(kind, start_s, end_s, face_id, person), tier.name))
    return found


def _with_rivals_apart(found: _Found, coding: Coding, result: Annotations) -> _Found:
    """Two tiers that mark one kind may be two people's, or two coders'. Unless the user has said
    otherwise, each stands for a person of its name."""
    loose = {
        (label.kind, tier)
        for label, tier in found
        if label.is_for_anybody and label.kind in _KINDS and tier not in coding.tiers
    }
    if len(loose) == len({kind for kind, _ in loose}):
        return found
    tiers = sorted({tier for _, tier in loose})
    result.people |= dict.fromkeys(tiers, "")
    return [(x._replace(person=tier) if tier in tiers else x, tier) for x, tier in found]


def _refuse_copies(path: Path, found: _Found) -> None:
    for kind in _KINDS:
        labels = [(label, tier) for label, tier in found if label.kind == kind]
        for (early, one), (late, other) in itertools.pairwise(labels):
            same = (early.face_id, early.person) == (late.face_id, late.person)
            same = same or early.is_for_anybody or late.is_for_anybody
            if same and one != other and late.start_s < early.end_s:
                raise UserError(
                    f"{path}: the tiers {one!r} and {other!r} both mark {kind}s at "
                    f"{late.start_s:g} s, perhaps of one person. Say whose each is with "
                    "--tier NAME=PERSON, or delete any copy."
                )

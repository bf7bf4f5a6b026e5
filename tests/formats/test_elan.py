import random

import pytest
from pympi.Elan import Eaf

from headcue.errors import UserError
from headcue.formats import elan
from headcue.formats.labels import Label

LABELS = [
    Label("nod", 1.0, 3.0, 0),
    Label("shake", 1.5, 2.0, 0),
    Label("nod", 1.75, 2.5, 4),
    Label("nod", 3.0, 3.5, 0),
]


def written(folder, labels=LABELS):
    video = folder / "R&D <é>.mp4"
    video.touch()
    path = folder / "a.eaf"
    path.write_bytes(
        elan.render(
            labels, [0, 4, 7], [(5, 6)], first_s=0, source=video, video=video, folder=folder
        )
    )
    return path


def foreign(folder, tiers, origin_ms=None):
    eaf = Eaf()
    eaf.add_linked_file("file:///gone/a.mpg", "./a.mpg", time_origin=origin_ms)
    for tier, annotations in tiers.items():
        eaf.add_tier(tier)
        for annotation in annotations:
            eaf.add_annotation(tier, *annotation)
    eaf.to_file(folder / "theirs.eaf")
    return folder / "theirs.eaf"


def test_labels_come_back_and_no_tier_has_overlaps(tmp_path):
    path = written(tmp_path)
    assert elan.read_labels(path) == LABELS
    assert elan.source_of(path).name == "R&D <é>.mp4"
    eaf = Eaf(path)
    tiers = ["face 0", "face 0 (2)", "face 4", "face 7", "face not visible"]
    assert list(eaf.get_tier_names()) == tiers
    for tier in tiers:
        edges = [ms for *span, _ in eaf.get_annotation_data_for_tier(tier) for ms in span]
        assert edges == sorted(edges)


def test_an_instant_gets_a_length(tmp_path):
    assert elan.read_labels(written(tmp_path, [Label("nod", 1, 1, 0)])) == [("nod", 1, 1.001, 0)]


def test_a_file_made_by_hand_gives_its_gestures_on_the_videos_clock(tmp_path):
    tiers = {"words": [(0, 900, "hello")], "Head": [(1000, 1500, "Nod"), (2000, 2500, "tilt")]}
    assert elan.read_labels(foreign(tmp_path, tiers, origin_ms=250)) == [("nod", 1.25, 1.75, None)]


def test_a_kind_may_be_typed_in_any_plain_way(tmp_path):
    typed = ["Nod.", "head nod", "ｎｏｄ", "Headshake", "shaking ", "tilt"]  # noqa: RUF001
    path = foreign(tmp_path, {"face 0": [(n, n + 1, text) for n, text in enumerate(typed)]})
    assert [x.kind for x in elan.read_labels(path)] == [*["nod"] * 3, *["shake"] * 2, "tilt"]


@pytest.mark.parametrize(
    ("tiers", "cause"),
    [
        ({"Ann": [(0, 500, "nod")], "Bo": [(900, 1500, "nod")]}, "'Ann' and 'Bo' both mark nods"),
        ({"face 0": [(0, 500, "nod")], "face 0-cp": [(0, 500, "nod")]}, "delete any copy"),
        ({"face 0": [(1200, 1500, "")]}, "'face 0' at 1.200 s: the annotation is empty"),
        ({"face 0": [(1200, 1500, "nod?")]}, "is not quite nod or shake"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, tiers, cause):
    with pytest.raises(UserError, match=cause):
        elan.read_labels(foreign(tmp_path, tiers))


def test_a_later_version_is_refused(tmp_path):
    path = written(tmp_path)
    path.write_bytes(path.read_bytes().replace(b'version">1<', b'version">2<'))
    with pytest.raises(UserError, match="later headcue"):
        elan.read_labels(path)


def test_damage_gives_labels_or_a_refusal(tmp_path):
    path, rng, refused = written(tmp_path), random.Random(0), 0
    original = path.read_bytes()
    for _ in range(300):
        at = rng.randrange(len(original))
        path.write_bytes(original[:at] + rng.choice([b"", b"9", b"-", b"x"]) + original[at + 1 :])
        try:
            assert all(label.start_s <= label.end_s for label in elan.read_labels(path))
        except UserError:
            refused += 1
    assert 0 < refused < 300

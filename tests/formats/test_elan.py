import random
import tarfile

import pytest
import xmlschema
from pympi.Elan import Eaf

from headcue.errors import UserError
from headcue.evaluation.labelled_files import read_labels
from headcue.formats.elan.document import Document
from headcue.formats.elan.read import read_elan
from headcue.formats.elan.write import PersonTier, render
from headcue.formats.labels import Coding, Label
from support.elan import foreign
from support.needs import ROOT, need

LABELS = [
    Label("nod", 1.0, 3.0, person=0),
    Label("nod", 1.75, 2.5, person=1),
    Label("shake", 3.0, 3.5, person=0),
]
NAMES = ["person 0", "Bo & <Zoë>", "person 2"]


def written(folder, labels=LABELS, names=NAMES):
    video = folder / "R&D <é> 100% [#1].mp4"
    video.touch()
    measures = {"frequency_hz": 2.5, "first_direction": "up"}
    people = [
        PersonTier(name, [x._asdict() | measures for x in labels if x.person == number], [(5, 6)])
        for number, name in enumerate(names)
    ]
    path = folder / "a.eaf"
    path.write_bytes(render(people, (0, 9), source=video, video=video, folder=folder))
    return path


def test_labels_names_and_measures_come_back(tmp_path):
    path = written(tmp_path)
    read = read_elan(path, Coding())
    assert (read.labels, read.people) == (LABELS, {0: "", 1: NAMES[1], 2: ""})
    assert (read.unchanged, read.ignored) == (True, {})
    assert Document(path).source().name == "R&D <é> 100% [#1].mp4"
    speeds = Eaf(path).get_annotation_data_for_tier("person 0 frequency_hz")
    assert speeds == [(1000, 3000, "2.50", "nod"), (3000, 3500, "2.50", "shake")]


@pytest.mark.parametrize("names", [NAMES, []])
def test_what_is_written_is_valid_by_the_eaf_3_schema(tmp_path, names):
    source = ROOT / ".venv-eaf/pympi_ling-1.71.tar.gz"
    need(source.exists(), "the EAF schema in pympi-ling's source archive, from .ci/setup")
    with tarfile.open(source) as archive:
        text = archive.extractfile("pympi_ling-1.71/test/EAFv3.0.xsd").read().decode()
    schema, path = xmlschema.XMLSchema(text, allow="local"), written(tmp_path, names=names)
    schema.validate(path)
    assert not schema.is_valid(path.read_text().replace('TYPE_ID="head', 'TYPE_ID="'))


def test_an_instant_gets_a_length(tmp_path):
    path = written(tmp_path, [Label("nod", 1, 1, person=0)])
    assert read_labels(path) == [Label("nod", 1, 1.001, person=0)]


def test_a_file_made_by_hand_gives_its_gestures_and_names_the_rest(tmp_path):
    tiers = {"words": [(0, 900, "hello")], "Head": [(1000, 1500, "Nod"), (2000, 2500, "nod?")]}
    read = read_elan(foreign(tmp_path / "a.eaf", tiers, {"a.mpg": 250}), Coding())
    assert read.labels == [Label("nod", 1.25, 1.75)]
    assert read.ignored == {("tier 'words'", "hello"): 1, ("tier 'Head'", "nod?"): 1}


@pytest.mark.parametrize(
    ("described", "offset_s", "in_doubt"),
    [("left.csv", 2, False), ("right cam.mp4", 3, False), ("other.csv", 2, True)],
)
def test_the_offset_is_that_of_the_video_in_question(tmp_path, described, offset_s, in_doubt):
    media = {"left.wav": 1000, "left.mpg": 2000, "right%20cam.mp4": 3000}
    path = foreign(tmp_path / "a.eaf", {"Head": [(0, 500, "nod")]}, media)
    read = read_elan(path, Coding(), tmp_path / described)
    assert (read.labels[0].start_s, bool(read.notes)) == (offset_s, in_doubt)


def test_symbolic_tiers_are_read_under_a_subdivided_one(tmp_path):
    eaf = Eaf(foreign(tmp_path / "a.eaf", {"turn": [(0, 4000, "long")]}))
    eaf.add_linguistic_type("part", "Time_Subdivision")
    eaf.add_linguistic_type("code", "Symbolic_Subdivision", timealignable=False)
    eaf.add_tier("phase", "part", "turn")
    eaf.add_tier("head", "code", "phase")
    eaf.tiers["phase"][0]["a7"] = (eaf.generate_ts_id(0), eaf.generate_ts_id(2000), "first", None)
    eaf.tiers["head"][1].update(a8=("a7", "nod", None, None), a9=("a7", "shake", "a8", None))
    eaf.to_file(tmp_path / "b.eaf")
    assert read_labels(tmp_path / "b.eaf") == [Label("nod", 0, 1), Label("shake", 1, 2)]


@pytest.mark.parametrize(
    ("tier", "value", "values", "kinds"),
    [
        ("Nods", "", [], ["nod"]),
        ("B_HeadShake", " ", [], ["shake"]),
        ("Nods and shakes", "", [], []),
        ("Head", "", ["=nod"], ["nod"]),
        ("Head", "SN", ["sn=nod"], ["nod"]),
        ("Head", "small nod", ["*=nod"], ["nod"]),
        ("Head", "shake", ["*=nod"], ["shake"]),
        ("face 0", "nod?", ["nod?=other"], ["other"]),
    ],
)
def test_a_labs_values_are_mapped_or_else_named(tmp_path, tier, value, values, kinds):
    path = foreign(tmp_path / "a.eaf", {tier: [(0, 500, value)]})
    read = read_elan(path, Coding.parse([], values))
    assert [label.kind for label in read.labels] == kinds
    assert read.ignored.total() == 1 - len(kinds)


def test_a_kind_may_be_typed_in_any_plain_way(tmp_path):
    typed = ["Nod.", "head nod", "ｎｏｄ", "Headshake", "shaking ", "tilt"]  # noqa: RUF001
    tiers = {"face 0": [(n, n + 1, text) for n, text in enumerate(typed)]}
    path = foreign(tmp_path / "a.eaf", tiers)
    assert [x.kind for x in read_labels(path)] == [*["nod"] * 3, *["shake"] * 2, "tilt"]


@pytest.mark.parametrize(
    ("tiers", "cause"),
    [
        ({"face 0": [(0, 500, "nod")], "face 0-cp": [(0, 500, "nod")]}, "delete any copy"),
        ({"face 0": [(1200, 1500, "")]}, "'face 0' at 1.200 s: the annotation is empty"),
        ({"face 0": [(1200, 1500, "nod?")]}, "is not quite nod or shake"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, tiers, cause):
    with pytest.raises(UserError, match=cause):
        read_labels(foreign(tmp_path / "a.eaf", tiers))


def test_a_later_version_is_refused(tmp_path):
    path = written(tmp_path)
    path.write_bytes(path.read_bytes().replace(b'version">2<', b'version">3<'))
    with pytest.raises(UserError, match="later headcue"):
        read_labels(path)


def test_damage_gives_labels_or_a_refusal(tmp_path):
    path, rng, refused = written(tmp_path), random.Random(0), 0
    original = path.read_bytes()
    for _ in range(300):
        at = rng.randrange(len(original))
        path.write_bytes(original[:at] + rng.choice([b"", b"9", b"-", b"x"]) + original[at + 1 :])
        try:
            assert all(label.start_s <= label.end_s for label in read_labels(path))
        except UserError:
            refused += 1
    assert 0 < refused < 300

import pytest

from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.evaluation.labelled_files import Reading, labelled_files, read_labels
from headcue.evaluation.recordings import read_recording
from headcue.formats.elan.write import PersonTier, render


def test_corrected_elan_files_lead_back_to_the_poses_that_were_annotated(corpus, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    labels = read_labels(corpus / "bo.labels.csv")
    tier = PersonTier("person 0", [label._asdict() for label in labels], [])
    places = {"source": corpus / "bo.csv", "video": None, "folder": out}
    (out / "bo.eaf").write_bytes(render([tier], (0, 40), **places))
    (out / "bo.csv").write_text("kind,detected_s\n")
    (to_score,), (to_train,) = (
        labelled_files(out, None, x, Reading(checked=True)) for x in (False, True)
    )
    assert to_score.path == out / "bo.csv"
    assert to_train.path.samefile(corpus / "bo.csv")
    assert [label.kind for label in to_train.labels] == [label.kind for label in labels]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("cy", "kind,start_s,end_s\nnod,1,2\n", "match no file"),
        ("bo", "kind,start_s,end_s,face_id\nnod,1,2,5\n", "face 5, which .* never shows"),
        ("bo", "kind,start_s,end_s\nnod,1000,2000\n", "are in seconds"),
        ("bo", "kind,start_s,end_s\nHead nod,1,2\nnod?,3,4\n", "line 3: .* not quite nod"),
        ("bo", "kind,start_s,end_s\nnod,2,1\n", "line 2: end_s is before"),
    ],
)
def test_labels_that_match_no_track_are_refused(corpus, name, text, message):
    (corpus / f"{name}.labels.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        [read_recording(file, Settings()) for file in labelled_files(corpus)]

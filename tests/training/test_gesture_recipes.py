import numpy as np

from headcue.config.settings import Settings
from headcue.evaluation.labelled_files import labelled_files
from headcue.evaluation.recordings import people_in, read_recording
from headcue.nod import storage
from headcue.training.gestures.recipes import DtwRecipe, leave_one_person_out


def test_prototypes_and_thresholds_owe_nothing_to_the_person_left_out(corpus):
    *ann, bo = (read_recording(file, Settings()) for file in labelled_files(corpus))
    with_bo, without = (DtwRecipe(known, 0.8).fit(ann) for known in ([*ann, bo], ann))
    for name, model in with_bo.items():
        for ours, theirs in zip(model.prototypes, without[name].prototypes, strict=True):
            assert np.array_equal(ours.slopes_deg, theirs.slopes_deg)
            assert np.array_equal(ours.thresholds, theirs.thresholds)


def test_each_person_is_scored_by_a_fit_to_the_others(corpus):
    class Spy:
        def fit(self, recordings):
            fitted.append(people_in(recordings))
            return {"shipped": storage.load(Settings().nod)}

    fitted, recordings = [], [read_recording(file, Settings()) for file in labelled_files(corpus)]
    reports = leave_one_person_out(Spy(), recordings)
    hits = {name: report.overall("nod").hits for name, report in reports.items()}
    assert hits == {"shipped": 15, "shipped, in hindsight": 15}
    assert fitted == [{"bo"}, {"ann"}]

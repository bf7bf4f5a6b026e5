import numpy as np

from headcue.dialogue.judge import Judge
from headcue.nod import storage
from headcue.nod.detector import Detector
from headcue.synthetic.demo import ACTS, LENGTH_S, angles_at
from support.motion import frames, settings, times


def test_the_demo_gives_an_answer_at_least_every_eight_seconds():
    t = times(LENGTH_S + 4)
    poses = frames(t, *np.transpose([angles_at(x) for x in t]))
    detector, judge = Detector(storage.load(settings().nod), 0.5), Judge()
    verdicts = [verdict for each in detector.interleave(poses) for verdict in judge.add(each)]
    answers = [verdict for verdict in verdicts if verdict.accepted]
    assert [answer.gesture.kind for answer in answers] == [act.kind for act in (*ACTS, ACTS[0])]
    assert np.diff([answer.time_s for answer in answers]).max() < 8

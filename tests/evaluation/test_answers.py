from headcue.evaluation.answers import AnswerTally
from headcue.formats.events import Event
from headcue.formats.labels import Label


def test_waits_follow_the_fixed_rule():
    def taken(kind, start_s, answer_s):
        return Event(kind, 0, start_s, start_s, answer_s, 1, answer_s)

    events = [
        taken("shake", 1, 2),
        taken("nod", 3, 4),
        taken("nod", 4.8, 5.6),
        taken("nod", 9.9, 11),
    ]
    events += [taken("shake", 16, 17)]
    tally = AnswerTally()
    tally.add(events, [Label("nod", 16, 17), Label("other", 21, 22)], (0, 28.4))
    assert tally.false_replies == ["shake", None, "nod", None]
    assert (tally.labels, tally.delays_s, tally.opposite) == (1, [], 1)

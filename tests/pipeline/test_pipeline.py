import functools
import os
import subprocess

import numpy as np
import psutil
import pytest

from headcue.errors import UserError
from headcue.messages.pose import Poses
from headcue.offline.gestures import judge_gestures
from headcue.pipeline import Pipeline
from headcue.synthetic.person import SyntheticPerson
from support.motion import settings, swinging, times
from support.needs import ROOT, need

T = times(2.6)


@functools.cache
def film(kind):
    person, angles = SyntheticPerson(), swinging(T, 0.7, 14)
    return [person.render(*((0, a) if kind == "nod" else (a, 0)), 0) for a in angles.tolist()]


def play(pipeline, images, from_s=0):
    return [
        e for image, t in zip(images, T, strict=False) for e in pipeline.process(image, from_s + t)
    ]


def test_two_pipelines_give_each_their_own_videos_events_as_a_file_would():
    pipelines, events, poses = [Pipeline(), Pipeline()], [[], []], [[], []]
    sockets = psutil.Process().net_connections()
    for time_s, *images in zip(T, film("nod"), film("shake"), strict=True):
        for pipeline, image, own, seen in zip(pipelines, images, events, poses, strict=True):
            own += pipeline.process(image, time_s)
            seen.append(Poses(stamp=time_s, time_s=time_s, faces=pipeline.faces))
    assert [pipeline.addressee for pipeline in pipelines] == [0, 0]
    assert len(psutil.Process().net_connections()) <= len(sockets)
    for kind, pipeline, own, seen in zip(("nod", "shake"), pipelines, events, poses, strict=True):
        own += pipeline.close()
        ((expected, answer_s),) = judge_gestures(seen, settings())
        announced, ended = (e for e in own if e.topic.startswith("gesture"))
        assert (announced.topic, ended.topic) == (f"gesture.{kind}", "gesture.ended")
        envelope = {"source", "run", "seq", "stamp"}
        assert ended.message.model_dump(exclude=envelope) == expected.model_dump(exclude=envelope)
        verdicts = [e.message for e in own if e.topic == "answer.verdict"]
        assert [v.time_s for v in verdicts if v.accepted] == [answer_s]
        assert [e.message.face_id for e in own if e.topic == "attention.addressee"] == [0, None]


def test_questions_wait_by_the_videos_clock():
    pipeline = Pipeline()
    patient, hasty, other = pipeline.ask(), pipeline.ask(0.9), pipeline.ask(2, face_id=5)
    assert patient.answer is None
    play(pipeline, film("shake"), from_s=5000)
    replies = [question.answer.reply for question in (patient, hasty, other)]
    assert replies == ["no", "no answer", "nobody visible"]
    assert patient.answer.probability > 0.9
    looped = pipeline.ask()
    play(pipeline, film("nod"))
    assert looped.answer.reply == "yes"


def test_a_nod_that_began_before_the_question_is_no_answer_and_closing_ends_all():
    pipeline = Pipeline()
    play(pipeline, film("nod")[:38])
    question = pipeline.ask()
    events = [e for i in range(38, 50) for e in pipeline.process(film("nod")[i], T[i])]
    assert "gesture.ended" not in [event.topic for event in events]
    assert [event.topic for event in pipeline.close()].count("gesture.ended") == 1
    assert question.answer.reply == "no answer"
    assert pipeline.close() == []


def test_a_grey_image_is_refused():
    with pytest.raises(UserError, match="uint8 BGR"):
        Pipeline().process(np.zeros((48, 64), np.uint8), 0)


@pytest.mark.slow
def test_pipecat_is_told_of_a_real_nod_in_its_own_video_without_being_made_to_speak(data):
    python = ROOT / ".venv-pipecat/bin/python"
    need(python.exists(), "pipecat, from .ci/setup")
    folders = ("proto", "shared", "services", "tools", "examples")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(str(ROOT / name) for name in folders)}
    script = ROOT / "tests/pipeline/counterparts/pipecat_pipeline.py"
    command = [python, script, data / "videos/more_answers/tolsc_nod.mp4"]
    result = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True)
    assert result.stdout == "[The user nods.] run_llm=False\n"


def test_a_nod_from_before_a_frozen_video_answers_no_later_question():
    pipeline, images = Pipeline(), film("nod")
    events = play(pipeline, images[:43])
    question = pipeline.ask()
    events += pipeline.process(images[0], 4.0)
    assert any(e.topic == "answer.verdict" and e.message.accepted for e in events[-3:])
    assert question.answer is None

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from headcue.attention.service import create
from headcue.bus.service import Now
from headcue.messages import topics
from headcue.messages.pose import Poses
from headcue.nod import storage
from headcue.nod.detector import Detector
from headcue.offline.gestures import judge_gestures
from support.motion import conversation, frames, moving, settings, swinging, times, together
from support.stack import PATIENCE_S, first, wait_until


def announced(poses):
    return list(Detector(storage.load(settings().nod), 0.5).interleave(poses))


def published(service, messages, topic):
    outputs = [out for m in messages for out in service.handle(topics.POSE_LANDMARKS, m)]
    return [message for sent_on, message in outputs if sent_on is topic]


def test_a_file_gives_exactly_the_live_answers():
    poses, _ = conversation()
    verdicts = published(create(settings()), announced(poses), topics.ANSWER_VERDICT)
    offline = [(gesture.id, answer_s) for gesture, answer_s in judge_gestures(poses, settings())]
    assert len(offline) == 9
    assert [(v.gesture.id, v.time_s) for v in verdicts if v.accepted] == offline


def test_turning_away_and_back_is_published():
    t = times(9)
    poses = frames(t, moving(t, 2, 70, 0.5) - moving(t, 6, 70, 0.5), face_id=4)
    turns = published(create(settings()), poses, topics.ATTENTION_TURNED)
    assert [(x.face_id, x.facing, round(x.time_s)) for x in turns] == [(4, False, 3), (4, True, 7)]
    changes = published(create(settings()), poses, topics.ATTENTION_ADDRESSEE)
    assert [(x.face_id, round(x.time_s)) for x in changes] == [(4, 0), (None, 5), (4, 7)]


def test_when_the_poses_stop_there_is_no_addressee():
    service = create(settings())
    published(service, frames(times(1), face_id=4), topics.ATTENTION_STATE)
    before, after = (dict(service.tick(Now(0, steady_s))) for steady_s in (50, 52))
    assert (before[topics.ATTENTION_STATE].addressee, before[topics.ATTENTION_STATE].facing) == (
        4,
        [4],
    )
    assert after[topics.ATTENTION_ADDRESSEE].face_id is None
    assert (after[topics.ATTENTION_STATE].addressee, after[topics.ATTENTION_STATE].facing) == (
        None,
        [],
    )


def play(actor, messages):
    """In real time, as a stranger's pose service and detector would send them."""
    zero = time.time()
    for message in messages:
        if isinstance(message, Poses):
            topic, message.stamp = topics.POSE_LANDMARKS, zero + message.time_s
            time.sleep(max(message.stamp - time.time(), 0))
        else:
            ended = hasattr(message, "end_s")
            topic = topics.TOPICS[f"gesture.{'ended' if ended else message.kind}"]
            message.stamp = zero + (message.end_s if ended else message.detected_s)
        actor.send(topic, message)


@pytest.mark.parametrize("served", [True, False], ids=["with the service", "without it"])
def test_with_strangers_services_the_person_in_front_answers(stack, lone_actor, served):
    """A bystander nods, the addressee makes a beat of speech, and then shakes their head."""
    t = times(4.5)
    near = frames(t, swinging(t, 2.7, 25), swinging(t, 1.2, 2.5, cycles=1), z_mm=600)
    far = frames(t, -20, swinging(t, 0.5), face_id=1, x_mm=350, z_mm=1000)
    messages = announced(together(near, far))
    url = f"http://127.0.0.1:{stack.http_port}"
    stack.serve("gateway")
    if served:
        stack.serve("attention")
    http = stack.enter_context(httpx.Client(base_url=url, timeout=PATIENCE_S, trust_env=False))
    clients = [stack.client(), stack.client()]
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(clients[0].wait_for_answer, 60)
        named = pool.submit(clients[1].wait_for_answer, 60, face_id=1)
        over_http = pool.submit(http.get, "/answer?timeout_s=60")
        wait_until(lambda: http.get("/healthz").json()["clients"])
        lone_actor.wait_for_listener(topics.POSE_LANDMARKS, *topics.GESTURES)
        play(lone_actor, messages)
        if served:
            assert http.get("/faces").json()["addressee"] == 0
    assert (asked.result().reply, named.result().reply) == ("no", "yes")
    assert over_http.result().json()["reply"] == "no"
    assert over_http.result().json()["probability"] > 0.9


def test_a_late_subscriber_learns_the_addressee(stack, lone_actor):
    stack.serve("attention")
    lone_actor.wait_for_listener(topics.POSE_LANDMARKS)
    with ThreadPoolExecutor() as pool:
        pool.submit(play, lone_actor, frames(times(2), face_id=4))
        state = first(
            stack.client("attention"),
            lambda event: event.topic == "attention.state" and event.message.facing,
        )
    assert state.message.addressee == 4

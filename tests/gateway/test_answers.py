"""Questions when something is wrong, over real sockets."""

import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from headcue.client import DetectorDownError
from headcue.errors import UserError
from headcue.messages.topics import ANSWER_VERDICT, POSE_LANDMARKS
from support import senders
from support.messages import gesture, verdict
from support.stack import first, wait_until


def test_a_since_from_another_clock_is_refused_and_a_true_one_finds_the_nod(site, actor):
    client, asked = site.stack.client(), time.time()
    with site.events("topics=answer") as events:
        actor.answer("nod")
        next(events)
    for since in (0, time.monotonic(), asked - 3600):
        assert site.http.get("/answer", params={"since": since}).status_code == 422
        with pytest.raises(UserError, match="UTC seconds"):
            client.wait_for_answer(1, since=since)
    assert site.http.get("/answer", params={"since": asked}).json()["reply"] == "yes"


@pytest.mark.parametrize(("step_s", "reply"), [(0, "yes"), (-20, "nobody visible")])
def test_a_queued_nod_counts_unless_the_clock_stepped_back(
    stack, lone_actor, monkeypatch, step_s, reply
):
    client = stack.client()
    lone_actor.wait_for_listener(ANSWER_VERDICT)
    lone_actor.send(ANSWER_VERDICT, verdict(gesture(time.time(), time.time())))
    wait_until(lambda: client._subscriber.sockets["events"].poll(0))
    utc, steady = time.time, time.monotonic
    waited_s = 1 - step_s  # so that the nod's stamp is a second old in both cases
    monkeypatch.setattr(time, "time", lambda: utc() + waited_s + step_s)
    monkeypatch.setattr(time, "monotonic", lambda: steady() + waited_s)
    assert client.wait_for_answer(0.1, since=time.time() - 10).reply == reply


def test_an_abandoned_question_frees_its_place(site):
    def clients():
        return site.http.get("/healthz").json()["clients"]

    with socket.create_connection(("127.0.0.1", site.port)) as asker:
        asker.sendall(b"GET /answer?timeout_s=300 HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
        wait_until(lambda: clients() == 1)
    wait_until(lambda: clients() == 0)


@pytest.mark.slow
def test_a_dead_detector_is_an_error_also_to_latecomers_until_another_sends(own_site):
    stack = own_site.stack
    detector, early = senders.start(stack, "Nods", 0), stack.client()
    stack.callback(detector.kill)
    stack.heartbeat(lambda beat: beat.detector)
    actor = own_site.actor("swapped")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(early.wait_for_answer, 3)
        actor.wait_for_listener(POSE_LANDMARKS)
        detector.send_signal(signal.SIGSTOP)
    assert isinstance(waiting.exception(), DetectorDownError)

    own_site.start()
    wait_until(lambda: "nod has stopped" in own_site.http.get("/healthz").text)
    refusal = own_site.http.get("/answer?timeout_s=0.1")
    assert (refusal.status_code, "detector (nod)" in refusal.text) == (503, True)
    with pytest.raises(DetectorDownError):
        stack.client().wait_for_answer(3)

    actor.gesture("nod")
    assert first(early).message.source == "swapped"
    stack.heartbeat(lambda beat: beat.source == "broker" and not beat.detector)
    assert own_site.http.get("/answer?timeout_s=0.1").status_code == 200
    assert own_site.http.get("/healthz").status_code == 200
    assert stack.client().wait_for_answer(1).reply == "nobody visible"

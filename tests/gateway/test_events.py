import io
import itertools
import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from headcue.media.frames import to_frame
from headcue.messages import topics
from headcue.messages.status import Heartbeat
from support.stack import PATIENCE_S, wait_until


def take(events, count):
    return list(itertools.islice(events, count))


def test_an_event_is_named_by_its_topic_and_holds_the_message(site, actor):
    with site.events("topics=gesture") as events:
        nod = actor.gesture()
        actor.end(nod)
        first, second = take(events, 2)
    envelope = {"topic": "gesture.nod", "source": "actor", "run": actor.run, "order": 0}
    assert first["event"] == "gesture.nod"
    assert first["data"] == nod.model_dump() | envelope
    assert (second["event"], second["data"]["cycles"]) == ("gesture.ended", 2)


def test_a_client_resumes_after_its_last_event(site, actor):
    with site.events("topics=gesture") as events:
        actor.gesture()
        last_id = next(events)["id"]
    actor.gesture("shake")
    actor.gesture()
    with site.events("topics=gesture", **{"Last-Event-ID": last_id}) as events:
        assert [event["data"]["id"] for event in take(events, 2)] == [2, 3]
    with site.socket(f"/ws?topics=gesture&last_event_id={last_id}") as link:
        event = json.loads(link.recv(PATIENCE_S))
    assert (event["topic"], event["id"]) == ("gesture.shake", 2)
    assert event["event_id"] != last_id


@pytest.mark.slow
def test_gestures_made_while_the_gateway_was_down_reach_only_those_who_resume(own_site):
    actor = own_site.start().actor()
    with own_site.events() as events:
        actor.gesture()
        last_id = next(events)["id"]
    own_site.process.kill()
    own_site.process.wait()
    actor.gesture("shake")
    own_site.start()
    with own_site.events(**{"Last-Event-ID": last_id}) as resumed, own_site.events() as fresh:
        actor.send_recap()
        actor.gesture()
        gap, missed, new = (event["data"] for event in take(resumed, 3))
        assert next(fresh)["data"]["id"] == 3
    assert gap["topic"] == "gateway.gap"
    assert (missed["id"], missed["recovered"], new["id"]) == (2, True, 3)


def test_faces_are_found_and_lost(site, actor):
    with site.events("topics=face") as events:
        actor.wait_for_listener(topics.POSE_LANDMARKS)
        actor.poses(4, time_s=1)
        actor.poses(time_s=2)
        found, lost = take(events, 2)
    assert (found["event"], found["data"]["face_id"]) == ("face.found", 4)
    assert (lost["event"], lost["data"]["reason"]) == ("face.lost", "out of sight")


def test_a_query_and_a_new_client_learn_who_is_there_already(site, actor):
    with ThreadPoolExecutor() as pool:

        def newcomer():
            wait_until(lambda: site.http.get("/faces").json()["faces"])
            with site.events("topics=face.found") as events:
                return next(events)["data"]["face_id"]

        told = pool.submit(newcomer)
        wait_until(lambda: actor.poses(5) or told.done())
    assert told.result() == 5
    wait_until(lambda: not site.http.get("/faces").json()["seeing"])


def test_poses_come_only_on_request(site, actor):
    with site.events("topics=gesture") as plain, site.events("topics=poses") as posed:
        actor.wait_for_listener(topics.POSE_LANDMARKS)
        actor.poses()
        actor.gesture()
        assert next(posed)["event"] == "pose.landmarks"
        assert next(plain)["event"] == "gesture.nod"


def test_the_query_gives_each_gesture_since_a_time_once(site, actor):
    actor.gesture()
    since = time.time()
    actor.end(actor.gesture("shake", began_ago_s=0.25))

    def past(**query):
        return site.http.get("/gestures", params={"since": since, **query}).json()

    wait_until(lambda: "end_s" in str(past()))
    [shake] = past()["gestures"]
    assert (shake["kind"], shake["amplitude_deg"]) == ("shake", 9)
    assert shake["stamp"] - shake["began"] == pytest.approx(0.25)
    assert past()["complete"]
    assert not past(since=0)["complete"]
    assert not past(kind="nod")["gestures"]


def test_the_wait_for_an_answer_passes_over_an_earlier_nod(site, actor):
    since = time.time()
    actor.answer("nod", began_ago_s=1000)
    actor.answer("shake")
    assert site.http.get(f"/answer?timeout_s=80&since={since}").json()["reply"] == "no"
    assert site.http.get("/answer?timeout_s=0.05").json() == {"reply": "nobody visible"}


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/events?topics=nodding", 400, "gesture.nod"),
        ("/events?last_event_id=7", 400, "no event id"),
        ("/gestures?since=nan", 422, "since"),
        ("/answer?timeout_s=1e9", 422, "timeout_s"),
        ("/gestures?since=1800000000000", 422, "not milliseconds"),
        ("/answer?timeout=1", 422, "no parameter timeout"),
        ("/pictures/secret", 404, "camera.frame"),
    ],
)
def test_a_bad_request_is_told_what_is_wrong(site, path, status, words):
    response = site.http.get(path)
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_pictures_and_scores_are_subscribed_to_only_while_they_are_wanted(site, actor):
    costly = (topics.CAMERA_FRAME, topics.DETECTOR_SCORES, topics.POSE_LANDMARKS)
    assert not any(map(actor.is_wanted, costly[:2]))
    red = np.full((1080, 1920, 3), (0, 0, 255), np.uint8)
    with site.events("topics=detector"), ThreadPoolExecutor() as pool:
        asking = pool.submit(_picture, site)
        actor.wait_for_listener(*costly[:2])
        while not asking.done():
            actor.send(costly[0], to_frame(red, stamp=time.time(), time_s=0, hfov_deg=65))
            time.sleep(0.1)  # the frame rate
    assert asking.result().size == (960, 540)
    assert asking.result().getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=3)
    wait_until(lambda: not any(map(actor.is_wanted, costly)))


def _picture(site):
    response = site.http.get("/pictures/camera.frame")
    return Image.open(io.BytesIO(response.raise_for_status().content))


def test_a_stalled_client_delays_nobody_and_later_catches_up(site):
    actor, count = site.actor("x" * 200), 1500
    with socket.socket() as stalled, site.events("topics=gesture") as events:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        stalled.settimeout(PATIENCE_S)
        stalled.connect(("127.0.0.1", site.port))
        stalled.sendall(b"GET /events?topics=gesture HTTP/1.0\r\nHost: localhost\r\n\r\n")
        stalled.recv(1)
        for first in range(1, count, 100):
            sent = [actor.gesture().id for _ in range(100)]
            assert [event["data"]["id"] for event in take(events, 100)] == sent, first
        with stalled.makefile() as lines:
            late = (json.loads(line[5:])["id"] for line in lines if line.startswith("data:"))
            assert take(late, count) == list(range(1, count + 1))


def test_the_description_covers_every_route(site):
    description = site.http.get("/openapi.json").json()
    routes = {
        "/events",
        "/gestures",
        "/answer",
        "/healthz",
        "/robot/{action}",
        "/panorama/{action}",
    }
    assert routes <= set(description["paths"])
    schemas = description["components"]["schemas"]
    assert {"Gesture", "GestureEnded", "FaceEvent"} <= set(schemas)
    assert "amplitude_deg" in schemas["RobotOptions"]["properties"]


def test_health_names_the_starved_stage(site):
    wait_until(lambda: site.http.get("/healthz").status_code == 200)
    beat = Heartbeat(stamp=0, pid=1, needs=["camera.frame"], inputs={}, outputs={})
    pose = site.actor("pose")

    def starved():
        pose.send(topics.HEARTBEAT, beat)
        response = site.http.get("/healthz")
        return response.status_code == 503 and "pose is starved" in response.json()["summary"]

    wait_until(starved)

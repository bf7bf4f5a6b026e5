"""Run by test_ros.py, inside its namespace."""

import contextlib
import json
import sys
import time
from pathlib import Path

from headcue.messages import topics
from headcue.messages.attention import AddresseeChange
from support.actor import Actor
from support.counterparts import FAST_DDS_ON_LOOPBACK, assert_isolated, running
from support.messages import verdict
from support.stack import Stack, wait_until

assert_isolated()
(log := Path("heard.txt")).touch()


def heard():
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]]


def address(face_id):
    change = AddresseeChange(stamp=time.time(), time_s=1, face_id=face_id)
    actor.send(topics.ATTENTION_ADDRESSEE, change)


with (
    Stack(Path.cwd()) as stack,
    contextlib.closing(Actor(stack.bus)) as actor,
    running(sys.argv[2], Path(__file__).with_name("ros_listener.py"), **FAST_DDS_ON_LOOPBACK),
):
    stack.serve("broker", wait=False)
    sets = ["--set=gateway.ros_topic=/headcue/events", "--set=gateway.ros_peer=127.0.0.1"]
    stack.serve("gateway", *sets)
    actor.wait_for_listener(*topics.GESTURES, topics.ANSWER_VERDICT, topics.ATTENTION_ADDRESSEE)
    wait_until(lambda: address(0) or heard(), "ROS's discovery")
    talking = actor.gesture("nod")
    actor.send(topics.ANSWER_VERDICT, verdict(talking).model_copy(update={"accepted": False}))
    actor.end(talking)
    answer = actor.answer("shake")
    address(7)
    wait_until(lambda: heard()[-1].get("face_id") == 7)

*gestures, accepted, _ = heard()[-5:]
assert [event["topic"] for event in gestures] == ["gesture.nod", "gesture.ended", "gesture.shake"]
assert (accepted["topic"], accepted["gesture"]["id"]) == ("answer.verdict", answer.id)

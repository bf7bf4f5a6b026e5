"""Two copies of one service."""

import signal

import pytest

from headcue.bus.runner import STANDING_BY
from support import senders
from support.stack import first


def stands_by(stack, process):
    return stack.heartbeat(lambda beat: beat.pid == process.pid and beat.trouble == STANDING_BY)


def test_two_copies_of_a_detector_do_not_double_the_gestures(stack):
    broker, client = stack.serve("broker"), stack.client()
    older = senders.start(stack, "Nods", 10**6)
    run = first(client).message.run
    younger = senders.start(stack, "Nods", 10**6)
    stands_by(stack, younger)
    assert {first(client).message.run for _ in range(50)} == {run}

    younger.send_signal(signal.SIGSTOP)  # so that a slow machine cannot make it the first back
    broker.kill()
    broker.wait()
    stack.serve("broker")
    stack.heartbeat(lambda beat: beat.pid == older.pid)
    younger.send_signal(signal.SIGCONT)
    assert stands_by(stack, younger).outputs["gesture.nod"].count == 0

    older.kill()
    assert first(client, lambda event: event.message.run != run).message.id == 0


def test_of_two_copies_that_start_before_the_broker_one_works(stack):
    copies = {senders.start(stack, "Nods", 10**6).pid for _ in range(2)}
    stack.serve("broker")
    (working,) = copies - {stack.heartbeat(lambda beat: beat.trouble == STANDING_BY).pid}
    run = stack.heartbeat(lambda beat: beat.pid == working and not beat.trouble).run
    client = stack.client()
    assert {first(client).message.run for _ in range(50)} == {run}


def test_two_actuators_do_not_fight_over_the_robot(stack):
    stack.serve("broker")
    older = stack.serve("actuator")
    stands_by(stack, stack.serve("actuator"))
    run = stack.heartbeat(lambda beat: beat.pid == older.pid).run
    client = stack.client("robot.state")
    assert {first(client).message.run for _ in range(30)} == {run}


@pytest.mark.slow
def test_a_second_grabber_for_the_robots_camera_is_no_copy(stack):
    stack.serve("broker")
    for topic in ("camera.frame", "robot.frame"):
        stack.serve("grabber", "--source", "demo", "--set", f"camera.topic={topic}")
    for topic in ("camera.frame", "robot.frame"):
        assert first(stack.client(topic)).message.source == "grabber"

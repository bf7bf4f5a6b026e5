import asyncio
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from headcue.client import AsyncClient
from headcue.messages.topics import ANSWER_VERDICT, GESTURE_NOD, POSE_LANDMARKS
from support.messages import verdict
from support.needs import ROOT, need
from support.stack import PATIENCE_S, wait_until


def test_a_nod_from_before_the_question_does_not_count(stack, lone_actor):
    client = stack.client()
    lone_actor.wait_for_listener()
    lone_actor.answer("nod")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.wait_for_answer, PATIENCE_S)
        lone_actor.wait_for_listener(POSE_LANDMARKS)
        lone_actor.answer("nod", began_ago_s=1000)
        lone_actor.answer("shake")
    assert (waiting.result().reply, waiting.result().gesture.id) == ("no", 3)
    wait_until(lambda: not lone_actor.is_wanted(POSE_LANDMARKS))


def test_a_question_leaves_the_events_for_receive_and_takes_each_gesture_once(stack, lone_actor):
    client, since = stack.client(), time.time()
    lone_actor.wait_for_listener()
    lone_actor.gesture("shake")
    lone_actor.answer("nod")
    assert client.wait_for_answer(PATIENCE_S, since=since).gesture.id == 2
    assert not client.wait_for_answer(0.1, since=since)
    assert [client.receive(0).topic for _ in range(2)] == ["gesture.shake", "gesture.nod"]
    assert client.receive(0) is None


def test_one_task_counts_gestures_while_another_asks(stack, lone_actor):
    async def count_and_ask():
        async with AsyncClient(bus=stack.bus) as client:

            async def count():
                return [(await client.receive(PATIENCE_S)).message.id for _ in range(3)]

            counting = asyncio.create_task(count())
            asking = asyncio.create_task(client.wait_for_answer(PATIENCE_S))
            await asyncio.to_thread(lone_actor.wait_for_listener, POSE_LANDMARKS, GESTURE_NOD)
            lone_actor.gesture("shake")
            lone_actor.answer("nod")
            answer = await asking
            lone_actor.gesture("nod")
            return answer.gesture.id, await counting

    assert asyncio.run(count_and_ask()) == (2, [1, 2, 3])


def test_a_lenient_question_does_not_take_the_gesture_from_a_strict_one(stack, lone_actor):
    async def ask_both():
        async with AsyncClient(bus=stack.bus) as client:
            lenient, strict = (
                asyncio.create_task(client.wait_for_answer(PATIENCE_S, min_probability=least))
                for least in (0.5, 0.95)
            )
            await asyncio.to_thread(lone_actor.wait_for_listener, POSE_LANDMARKS, ANSWER_VERDICT)
            nod = lone_actor.gesture("nod")
            lone_actor.send(ANSWER_VERDICT, verdict(nod, 0.6))
            first = await lenient
            lone_actor.send(ANSWER_VERDICT, verdict(nod, 0.99))
            lone_actor.answer("shake")
            return first.reply, (await strict).reply

    assert asyncio.run(ask_both()) == ("yes", "yes")


def test_silence_is_told_from_absence(stack, lone_actor):
    async def ask(*face_ids):
        async with AsyncClient(bus=stack.bus) as client:
            waiting = asyncio.create_task(client.wait_for_answer(2))
            while not waiting.done():
                lone_actor.poses(*face_ids)
                await asyncio.sleep(0.02)
            return waiting.result().reply

    stack.heartbeat(lambda beat: beat.source == "broker")
    assert asyncio.run(ask(0)) == "no answer"
    assert asyncio.run(ask()) == "nobody visible"


def test_the_fruit_salad_has_what_was_nodded_to(stack, lone_actor):
    example = [sys.executable, ROOT / "examples/fruit_salad.py", "--port", stack.bus.subscribe_port]
    robot = stack.start(*example, "--wait", PATIENCE_S, stdout=subprocess.PIPE)
    lone_actor.wait_for_listener()
    for line in robot.stdout:
        if line.startswith("Can I"):
            wait_until(lambda: _is_asleep(robot))
            lone_actor.answer("nod" if "pears" in line or "onions" in line else "shake")
    assert line.removeprefix("Thank you. My salad has ") in ("pears, onions.\n", "onions, pears.\n")


def _is_asleep(process):
    """It has begun to wait, so a gesture now comes after the question."""
    return psutil.Process(process.pid).status() == psutil.STATUS_SLEEPING


def start_in(stack, environment, script):
    python = ROOT / f".venv-{environment}/bin/python"
    need(python.exists(), f"{environment}, from .ci/setup")
    path = os.pathsep.join(str(ROOT / folder) for folder in ("proto", "shared", "examples"))
    env = os.environ | {"PYTHONPATH": path}
    script = ROOT / "tests/client/counterparts" / script
    return stack.start(python, script, stack.bus.subscribe_port, env=env, stdout=subprocess.PIPE)


@pytest.mark.slow
def test_retico_gets_a_unit_added_and_then_committed(stack, lone_actor):
    network = start_in(stack, "retico", "retico_network.py")
    lone_actor.wait_for_listener()
    lone_actor.end(lone_actor.gesture("shake"))
    assert network.communicate(timeout=PATIENCE_S)[0].split() == ["ADD:shake:1", "COMMIT:shake:1"]

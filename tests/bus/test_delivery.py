"""What reaches a subscriber, over real sockets."""

import asyncio
import signal
import subprocess
import sys
import time

import msgpack
import psutil
import pytest
import zmq

from headcue.client import AsyncClient
from headcue.messages.gesture import Recap
from headcue.messages.topics import GESTURE_NOD, RECAP
from headcue.messages.wire import encode
from support import senders
from support.stack import PATIENCE_S, await_subscriber, first


def ids(client, count):
    return [first(client).message.id for _ in range(count)]


@pytest.mark.parametrize(
    "order", ["sender client broker", "broker client sender", "sender broker client"]
)
def test_start_order_does_not_matter(stack, order):
    starts = {
        "broker": lambda: stack.serve("broker"),
        "sender": lambda: senders.start(stack, "Nods", 5),
        "client": stack.client,
    }
    started = {name: starts[name]() for name in order.split()}
    assert ids(started["client"], 5) == [0, 1, 2, 3, 4]


def test_a_stranger_with_zeromq_and_msgpack_gets_the_first_message(stack):
    stack.serve("broker")
    senders.start(stack, "Nods", 1)
    subscriber = stack.socket(zmq.SUB)
    subscriber.subscribe("gesture.")
    topic, body = subscriber.recv_multipart()
    expected = {"v": 1, "source": "nod", "seq": 0, "id": 0, "kind": "nod"}
    assert topic == b"gesture.nod"
    assert msgpack.unpackb(body).items() >= expected.items()


@pytest.mark.slow
def test_a_stalled_frame_reader_loses_no_gesture_and_sees_no_old_frame(stack):
    stack.serve("broker")
    client = stack.client("camera.frame", "gesture.nod")
    sender = senders.start(stack, "NodsAndFrames", 100)
    stack.heartbeat(lambda beat: beat.pid == sender.pid and beat.outputs["gesture.nod"].count > 10)
    stalled = time.time()
    stack.heartbeat(lambda beat: beat.stamp > stalled + 1.5)
    nods, stamps = [], []
    while len(nods) < 100 or len(stamps) < 5:
        event = first(client)
        if event.topic == "gesture.nod":
            nods.append(event.message.id)
        else:
            stamps.append(event.message.stamp)
    assert nods == list(range(100))
    assert min(stamps) > stalled


@pytest.mark.slow
def test_a_frozen_subscriber_holds_up_nobody_and_costs_no_memory(stack):
    broker = psutil.Process(stack.serve("broker").pid)
    frozen = stack.headcue("listen", "camera.frame", "gesture.", stdout=subprocess.PIPE)
    senders.start(stack, "NodsAndFrames", 10**6)
    frozen.stdout.readline()
    frozen.send_signal(signal.SIGSTOP)
    stack.callback(frozen.kill)
    before = broker.memory_info().rss
    heard = ids(stack.client(), 200)  # as many frames pass: 550 MB
    assert heard == list(range(heard[0], heard[0] + 200))
    assert broker.memory_info().rss - before < 100e6


@pytest.mark.slow
def test_a_thousand_gestures_come_once_and_in_order_through_broker_kills(stack):
    broker, client = stack.serve("broker"), stack.client()
    senders.start(stack, "Nods", 1000)
    events = []
    while len(events) < 1000:
        events.append(first(client))
        if len(events) % 120 == 30:
            broker.kill()
            broker.wait()
            broker = stack.serve("broker", wait=False)
    assert [event.message.id for event in events] == list(range(1000))
    assert any(event.recovered for event in events)
    assert client.missed == 0
    assert client.receive(1.2) is None  # two more recaps bring nothing again


@pytest.mark.slow
def test_the_asyncio_client_delivers_once_across_broker_and_detector_restarts(stack):
    async def hear():
        async with AsyncClient(bus=stack.bus) as client:

            async def take(count):
                return [(await client.receive(PATIENCE_S)).message for _ in range(count)]

            broker, detector = stack.serve("broker"), senders.start(stack, "Nods", 60)
            heard = await take(5)
            broker.kill()
            broker.wait()
            stack.serve("broker", wait=False)
            heard += await take(55)
            detector.kill()
            senders.start(stack, "Nods", 5)
            return heard + await take(5)

    heard = asyncio.run(hear())
    assert [nod.id for nod in heard] == [*range(60), *range(5)]
    assert heard[59].run != heard[60].run


def test_a_restarted_detectors_ids_are_not_taken_for_repeats(stack):
    stack.serve("broker")
    client = stack.client()
    for _ in range(2):
        detector = senders.start(stack, "Nods", 3)
        assert ids(client, 3) == [0, 1, 2]
        detector.kill()


def test_a_gap_that_no_recap_fills_is_reported(stack):
    stack.serve("broker")
    client, sender = stack.client(), stack.socket(zmq.XPUB)
    await_subscriber(sender, "gesture.nod")
    for order in (0, 4):
        nod = senders.nod(order).model_copy(update={"order": order, "run": "r"})
        sender.send_multipart(encode(GESTURE_NOD, nod))
    recap = Recap(stamp=time.time(), run="r", sent=5, uptime_s=1, events=[])
    sender.send_multipart(encode(RECAP, recap))
    events = first(client), first(client)
    assert [(event.message.id, event.missed) for event in events] == [(0, 0), (4, 3)]
    assert client.missed == 3


def test_the_sender_of_an_oversized_message_stops_no_subscriber(stack):
    stack.serve("broker")
    client, sender = stack.client(), stack.socket(zmq.XPUB)
    await_subscriber(sender, "gesture.nod")
    with sender.get_monitor_socket(zmq.EVENT_DISCONNECTED) as disconnections:
        sender.send_multipart([b"gesture.nod", bytes(2**21)])
        assert disconnections.poll(1000 * PATIENCE_S)
        sender.disable_monitor()
    sender.send_multipart(encode(GESTURE_NOD, senders.nod(7)))
    assert first(client).message.id == 7


def test_the_client_imports_only_pyzmq_msgpack_and_pydantic():
    def packages(imports):
        code = f"{imports}; import sys; print(*{{name.split('.')[0] for name in sys.modules}})"
        names = subprocess.check_output([sys.executable, "-c", code], text=True).split()
        return set(names) - sys.stdlib_module_names

    ours = packages("import headcue.client as c; c.Client().close()")
    theirs = packages("import zmq.asyncio, msgpack, pydantic; pydantic.create_model('M', x=int)")
    assert ours - theirs == {"headcue"}

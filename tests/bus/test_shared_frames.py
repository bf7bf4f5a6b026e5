"""Frames that pass through memory, and who still gets them whole."""

import os
from contextlib import ExitStack, closing

import msgpack
import pytest
import zmq

from headcue.bus import shared_frames
from headcue.bus.publisher import Publisher
from headcue.bus.shared_frames import FIELD, FrameMemory, FrameMemoryReader
from headcue.bus.subscriber import Subscriber
from headcue.messages.camera import Frame
from headcue.messages.topics import CAMERA_FRAME
from headcue.messages.wire import encode
from support.needs import need
from support.stack import wait_until

pytestmark = pytest.mark.slow  # CI runs the quick tests on a Python that cannot share memory


@pytest.fixture(autouse=True)
def _available():
    need(shared_frames.AVAILABLE, "a Python for Linux that has os.memfd_create")


SIZE_BYTES = 8 * 8 * 3


def frame(shade, **envelope):
    return Frame(
        stamp=2e9, time_s=0, width=8, height=8, data=bytes([shade]) * SIZE_BYTES, **envelope
    )


@pytest.fixture
def sharing(stack, monkeypatch):
    """A sender and a reader that have gone over to the memory, and the frames written to it."""
    written, write = [], FrameMemory.write
    monkeypatch.setattr(FrameMemory, "write", lambda *a: (written.append(a[2]), write(*a)))
    stack.serve("broker")
    with ExitStack() as held:
        context = held.enter_context(zmq.Context())
        sender = held.enter_context(closing(Publisher(context, stack.bus, "grabber", ["frames"])))
        reader = held.enter_context(closing(Subscriber(context, stack.bus, [CAMERA_FRAME])))
        wait_until(lambda: (sender.send(CAMERA_FRAME, frame(1)), reader.take()) and written)
        yield sender, reader, written


def arrives(reader, shade):
    return any(taken.data == frame(shade).data for _, taken in reader.take())


def test_a_reader_on_the_same_machine_gets_the_pixels_through_memory(sharing):
    sender, reader, written = sharing
    sender.send(CAMERA_FRAME, frame(2))
    wait_until(lambda: arrives(reader, 2))
    assert written[-1] == frame(2).data


@pytest.mark.parametrize("prefix", ["camera.frame", "camera."])
def test_a_stranger_who_joins_gets_ordinary_frames_and_the_reader_goes_on(stack, sharing, prefix):
    sender, reader, _ = sharing
    stranger = stack.socket(zmq.SUB, "frames")
    stranger.subscribe(prefix)
    wait_until(lambda: sender.send(CAMERA_FRAME, frame(3)) or stranger.poll(0))
    topic, body = stranger.recv_multipart()
    assert (topic, msgpack.unpackb(body)["data"]) == (b"camera.frame", frame(3).data)
    wait_until(lambda: sender.send(CAMERA_FRAME, frame(4)) or arrives(reader, 4))


def test_a_strangers_frames_reach_a_reader_that_was_using_the_memory(stack, sharing):
    _, reader, _ = sharing
    stranger = stack.socket(zmq.PUB, "frames")
    parts = encode(CAMERA_FRAME, frame(5, v=1, source="theirs", run="theirs", seq=0))
    wait_until(lambda: stranger.send_multipart(parts) or arrives(reader, 5))


def test_a_reader_goes_back_to_ordinary_frames_for_a_sender_in_another_container(stack, sharing):
    _, reader, _ = sharing
    with zmq.Context() as context, closing(Publisher(context, stack.bus, "far", ["frames"])) as far:
        far.send(CAMERA_FRAME, frame(6))
        far._memories[CAMERA_FRAME.name].address = [os.getpid(), 0]
        wait_until(lambda: far.send(CAMERA_FRAME, frame(7)) or arrives(reader, 7))


def test_an_overwritten_frame_is_not_delivered():
    with closing(FrameMemory("run")) as memory:
        notice = {FIELD: memory.address, "run": "run", "seq": 4, "size": 3}
        with closing(FrameMemoryReader(notice)) as reader:
            memory.write(4, b"old")
            memory.write(5, b"mid")
            assert reader.read(notice) == b"old"
            memory.write(4 + shared_frames.SLOTS, b"new")
            assert reader.read(notice) is None


def test_a_message_cannot_name_a_file_that_is_not_its_senders_memory(tmp_path):
    with (tmp_path / "other").open("w") as file, pytest.raises(FileNotFoundError):
        FrameMemoryReader({FIELD: [os.getpid(), file.fileno()], "run": "run"})

"""Pictures between processes of one Linux machine, through memory and not through the broker.

A sender names its memory in each ordinary frame. A reader that can open it exchanges its
subscription for `sharing_prefixes`. While a topic has no other kind of subscriber, the sender
puts the pixels in that memory and sends only the other fields. So a program that knows nothing of
this, or runs in another container, gets ordinary frames, and then so does everyone else.
"""

import mmap
import os
from pathlib import Path
from typing import Any

from headcue.messages.topics import Topic

FIELD = "shared_memory"
NOTICE = b"shared."
"""Before the topic's name, in a message whose pixels are in the memory."""
AVAILABLE = hasattr(os, "memfd_create")
"""On Linux, but not in a Python that was built for an old glibc, as conda's is."""
SLOTS = 2
"""A reader takes only the newest frame, which stays whole while the next is written."""
_SLOT_BYTES = 2**28
"""Room for the largest frame. Only the pages that are written take memory."""
_SEQ_BYTES = 8


def sharing_prefixes(topic: Topic[Any]) -> set[bytes]:
    """The second lacks the name's last letter. It brings every ordinary frame too, whoever sends
    it, and yet the sender can tell it from an ordinary subscription."""
    return {NOTICE + topic.name.encode(), topic.name.encode()[:-1]}


class FrameMemory:
    """A sender's memory for one topic. It has no name in the file system, and so is never left
    behind."""

    def __init__(self, run: str) -> None:
        self._fd = os.memfd_create(f"headcue-{run}")
        os.ftruncate(self._fd, SLOTS * _SLOT_BYTES)
        self._memory = mmap.mmap(self._fd, SLOTS * _SLOT_BYTES)
        self.address = [os.getpid(), self._fd]

    def write(self, seq: int, data: bytes) -> None:
        """The number goes first, so a reader that still finds the old one has read whole pixels."""
        self._memory[_number(seq)] = seq.to_bytes(_SEQ_BYTES)
        self._memory[_pixels(seq, len(data))] = data

    def close(self) -> None:
        self._memory.close()
        os.close(self._fd)


class FrameMemoryReader:
    def __init__(self, fields: dict[str, Any]) -> None:
        """Raises `OSError` unless the message names its own sender's memory, within reach."""
        match fields.get(FIELD):
            case [int(pid), int(fd)]:
                path = Path(f"/proc/{pid}/fd/{fd}")
            case _:
                raise FileNotFoundError
        if str(path.readlink()) != f"/memfd:headcue-{fields.get('run')} (deleted)":
            raise FileNotFoundError
        self.run = fields.get("run")
        with path.open("rb") as file:
            if os.fstat(file.fileno()).st_size != SLOTS * _SLOT_BYTES:
                raise FileNotFoundError
            self._memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def read(self, fields: dict[str, Any]) -> bytes | None:
        """A notice's pixels. None if a later frame has taken their place."""
        match fields.get("seq"), fields.get("size"):
            case int(seq), int(size) if seq >= 0 and 0 <= size < _SLOT_BYTES and self._holds(seq):
                data = self._memory[_pixels(seq, size)]
                return data if self._holds(seq) else None
        return None

    def _holds(self, seq: int) -> bool:
        return self._memory[_number(seq)] == seq.to_bytes(_SEQ_BYTES)

    def close(self) -> None:
        self._memory.close()


def _number(seq: int) -> slice:
    start = seq % SLOTS * _SLOT_BYTES
    return slice(start, start + _SEQ_BYTES)


def _pixels(seq: int, size: int) -> slice:
    start = _number(seq).stop
    return slice(start, start + size)

"""Whether the gesture detector is alive. No sockets, no clock.

Its output cannot tell, since a still person and a dead detector both give no gestures. Its
heartbeats and recaps can. A replacement may send neither, so a detector counts as stopped only if
it was once heard, and no other has sent a gesture since. The broker and the gateway pass on what
they last heard, for programs that start after the detector has died.
"""

import math

from headcue.messages.base import Message
from headcue.messages.gesture import Gesture, Recap
from headcue.messages.status import SILENT_S, Heartbeat, LastHeard
from headcue.messages.topics import GESTURE_NOD


class DetectorMonitor:
    def __init__(self) -> None:
        self.received_s = -math.inf
        """When the detector last gave a sign of life here, not counting others' reports."""
        self.unbroken_since_s = -math.inf
        """Since when it has run with no restart and no long silence."""
        self.starved = False
        """Its last heartbeat said that it gets no poses."""
        self.informed = False
        """The broker or a detector has been heard, so that knowing of none means something."""
        self._source = self._run = ""
        self._reported_s = -math.inf
        self._replaced = self._sends_recaps = False

    def note(self, message: Message, steady_s: float) -> None:
        if message.origin == "replay":
            return
        if isinstance(message, Gesture):
            self._replaced = message.run != self._run
        elif isinstance(message, Recap):
            self._note_alive(message, steady_s, started_s=steady_s - message.uptime_s)
            self._sends_recaps = True
        elif isinstance(message, Heartbeat):
            self._note_heartbeat(message, steady_s)

    def last_heard(self, steady_s: float) -> LastHeard | None:
        """None unless the detector is one that gives signs of life."""
        if self._replaced or self._known_s == -math.inf:
            return None
        return LastHeard(source=self._source, run=self._run, silent_s=steady_s - self._known_s)

    def has_stopped(self, steady_s: float) -> bool:
        return self.last_heard(steady_s) is not None and steady_s - self._known_s >= SILENT_S

    @property
    def _known_s(self) -> float:
        return max(self.received_s, self._reported_s)

    def _note_heartbeat(self, beat: Heartbeat, steady_s: float) -> None:
        self.informed |= beat.source == "broker"
        told = beat.detector
        if GESTURE_NOD.name in beat.outputs and not beat.trouble:
            # Recaps are the more exact: they queue with the gestures, and heartbeats may not.
            if not (self._sends_recaps and beat.run == self._run):
                self._note_alive(beat, steady_s, steady_s if self._run else -math.inf)
            self.starved = bool(beat.silent_needs())
        elif told and told.run != self._run and steady_s - told.silent_s > self._known_s:
            self._source, self._run = told.source, told.run
            self._reported_s = steady_s - told.silent_s
            self._replaced = self._sends_recaps = False

    def _note_alive(self, message: Message, steady_s: float, started_s: float) -> None:
        if message.run != self._run:
            self.unbroken_since_s, self.starved, self._sends_recaps = started_s, False, False
        elif steady_s - self._known_s >= SILENT_S:
            self.unbroken_since_s = steady_s
        self._source, self._run, self.received_s = message.source, message.run, steady_s
        self._replaced, self.informed = False, True

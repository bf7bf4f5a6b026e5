"""The panorama service.

It subscribes to `panorama.command`, and while it collects, `robot.frame` and `robot.state`. It
publishes `panorama.state` and `panorama.preview`. Until it is started it subscribes to no
pictures and stores nothing. It loads OpenCV only to collect, or to show a stored sweep to a viewer.
"""

import math
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from headcue.bus.service import Now, Out, Service
from headcue.config.panorama import PanoramaSettings
from headcue.config.settings import Settings
from headcue.errors import UserError
from headcue.files.panoramas import panorama_folder, unused_picture
from headcue.messages import topics
from headcue.messages.camera import Frame
from headcue.messages.panorama import PanoramaAnswer, PanoramaCommand, PanoramaState
from headcue.panorama.live.saving import Save
from headcue.panorama.live.store import Store

if TYPE_CHECKING:
    from headcue.panorama.live.collector import Collector

BUSY_TICK_S = 0.125
STATE_EVERY_S = 0.5
PREVIEW_EVERY_S = 1.0
"""An unchanged preview is repeated, for whoever has just subscribed."""
ANSWERS_KEPT = 16
MAX_SAVES = 8
"""Saves run one after another, and this many may wait."""


class _SaveRequest(NamedTuple):
    id: str | None
    folder: Path
    hfov_deg: float
    snapshots: int


class Panorama(Service):
    subscribes = (topics.PANORAMA_COMMAND, topics.ROBOT_STATE, topics.ROBOT_FRAME)
    needs = (topics.ROBOT_STATE, topics.ROBOT_FRAME)
    publishes = (topics.PANORAMA_STATE, topics.PANORAMA_PREVIEW)
    tick_s = BUSY_TICK_S

    def __init__(self, settings: PanoramaSettings) -> None:
        self._store = Store(panorama_folder(settings))
        self._collector: Collector | None = None
        self._requests: deque[_SaveRequest] = deque()
        self._save: Save | None = None
        self._saved: str | None = None
        self._answers: deque[PanoramaAnswer] = deque(maxlen=ANSWERS_KEPT)
        self._preview: Frame | None = None
        self._preview_place: dict[str, Any] = {}
        self._state_due_s = self._preview_due_s = -math.inf
        self._failure: str | None = None
        try:
            self._store.load()
        except UserError as error:
            self._failure = str(error)
        self._collecting = settings.autostart or self._store.status.collecting

    def resting(self) -> bool:
        return not self._collecting

    def handle(self, topic: topics.Topic[Any], message: Any) -> Iterable[Out]:
        if topic is topics.PANORAMA_COMMAND:
            self._execute(message)
            return [self._state(message.stamp)]
        if not self._collecting:
            return ()
        try:
            if not self._collect().push(message):
                return ()
        except UserError as error:
            self._failure = str(error)
            return ()
        self._failure = self._preview = None
        return [*self._previews(message.stamp), self._state(message.stamp)]

    def tick(self, now: Now) -> Iterable[Out]:
        viewed = self._store.snapshots and topics.PANORAMA_PREVIEW.name in self.wanted
        if (self._collecting or viewed) and self._collect().restoring:
            self._preview = None
            try:
                self._collect().restore_some()
            except UserError as error:
                self._failure = str(error)
        changed = self._poll_saves()
        self.trouble = self._failure
        if self._collecting:
            self.trouble = self._failure or self._collect().trouble
        self.tick_s = BUSY_TICK_S if self._collecting or self._requests else STATE_EVERY_S
        if now.steady_s >= self._preview_due_s:
            self._preview_due_s = now.steady_s + PREVIEW_EVERY_S
            yield from self._previews(now.stamp)
        if changed or now.steady_s >= self._state_due_s:
            self._state_due_s = now.steady_s + STATE_EVERY_S - self.tick_s / 2
            yield self._state(now.stamp)

    def _collect(self) -> "Collector":
        if self._collector is None:
            from headcue.panorama.live.collector import Collector

            self._collector = Collector(self._store)
        return self._collector

    def _execute(self, command: PanoramaCommand) -> None:
        try:
            if command.action == "save":
                self._request_save(command.id)
                return
            self._failure = None
            if command.action == "reset":
                self._collector = self._preview = None
                self._preview_place = {}
                self._store.reset()
            else:
                self._collecting = False  # a stop holds even if the disk fails
                self._store.update(collecting=command.action == "start")
                self._collecting = command.action == "start"
            self._answer(command.id)
        except UserError as error:
            self._answer(command.id, refusal=str(error))

    def _request_save(self, command_id: str | None) -> None:
        store, source = self._store, self._store.status.source
        if not (store.snapshots and store.folder and source):
            raise UserError(
                "There are no snapshots to save. Run `headcue panorama start`, and look around."
            )
        if len(self._requests) >= MAX_SAVES:
            raise UserError(f"{MAX_SAVES} saves are waiting already. Try again later.")
        self._requests.append(
            _SaveRequest(command_id, store.folder, source.hfov_deg, len(store.snapshots))
        )
        self._poll_saves()

    def _poll_saves(self) -> bool:
        """Whether one has ended."""
        ended = False
        if self._save:
            try:
                if not self._save.done():
                    return False
                self._note_saved(self._requests[0], self._save.picture)
            except UserError as error:
                self._failure = str(error)
                self._answer(self._requests[0].id, refusal=str(error))
            self._requests.popleft()
            self._save, ended = None, True
        if self._requests:
            request = self._requests[0]
            self._save = Save(request.folder, unused_picture(request.folder), request.hfov_deg)
        return ended

    def _note_saved(self, request: _SaveRequest, picture: Path) -> None:
        self._saved, self._failure = str(picture), None
        self._answer(request.id, file=self._saved)
        if request.folder == self._store.folder:
            try:
                self._store.update(saved_snapshots=request.snapshots)
            except UserError as error:  # the picture is saved all the same
                self._failure = str(error)

    def _answer(self, command_id: str | None, **fields: str) -> None:
        if command_id is not None:
            self._answers.append(PanoramaAnswer(id=command_id, **fields))

    def _previews(self, stamp: float) -> Iterable[Out]:
        if topics.PANORAMA_PREVIEW.name not in self.wanted or self._collector is None:
            return ()
        if self._preview is None and (drawn := self._collector.preview(stamp)):
            self._preview, picture = drawn
            self._preview_place = {
                "preview_left_pan_deg": picture.left_pan_deg,
                "preview_top_tilt_deg": picture.top_tilt_deg,
                "preview_px_per_deg": picture.px_per_deg,
            }
        if self._preview is None:
            return ()
        return [(topics.PANORAMA_PREVIEW, self._preview.model_copy(update={"stamp": stamp}))]

    def _state(self, stamp: float) -> Out:
        store = self._store
        return topics.PANORAMA_STATE, PanoramaState(
            stamp=stamp,
            origin=store.status.source.origin if store.status.source else "live",
            collecting=self._collecting,
            snapshots=len(store.snapshots),
            unsaved=max(0, len(store.snapshots) - store.status.saved_snapshots),
            coverage=store.status.coverage,
            folder=str(store.folder) if store.snapshots else None,
            delay_s=store.status.delay_s,
            saving=bool(self._requests),
            saved=self._saved,
            answers=list(self._answers),
            **self._preview_place,
        )


def create(settings: Settings) -> Panorama:
    return Panorama(settings.panorama)

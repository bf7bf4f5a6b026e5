"""Who is there, what they did, and how they answer."""

import time

from headcue.bus.service import Now
from headcue.client.connection import now
from headcue.client.question import Answer, DetectorDownError, Question, began_stamp
from headcue.errors import UserError
from headcue.gateway.hub import Hub
from headcue.gateway.messages import InView, Past, PastGesture, RefusedError
from headcue.messages.gesture import Gesture, GestureEnded, GestureKind
from headcue.messages.topics import ANSWER_VERDICT, ATTENTION_STATE, GESTURES

POSE_WAIT_S = 0.5
"""How long a query waits for a pose, if poses were not yet subscribed to."""


async def in_view(hub: Hub) -> InView:
    with hub.listen({hub.settings.gateway.input}) as listener:
        if not hub.presence.seeing:
            await listener.next(POSE_WAIT_S)
    return InView(
        now=time.time(),
        seeing=hub.presence.seeing,
        faces=hub.presence.faces,
        addressee=hub.attention.addressee if hub.attention else None,
    )


async def past(
    hub: Hub, since: float | None, kind: GestureKind | None, face_id: int | None
) -> Past:
    """The gestures announced after `since`."""
    present = await in_view(hub)
    found: dict[tuple[str, int | str], PastGesture] = {}
    for item in hub.journal.events:
        gesture = item.message
        if isinstance(gesture, GestureEnded):
            if begun := found.get(gesture.key):
                begun.end_s, begun.cycles = gesture.end_s, gesture.cycles
                begun.amplitude_deg = gesture.amplitude_deg
        elif (
            isinstance(gesture, Gesture)
            and (since is None or gesture.stamp > since)
            and kind in (None, gesture.kind)
            and face_id in (None, gesture.face_id)
        ):
            found[gesture.key] = PastGesture(**vars(gesture), began=began_stamp(gesture))
    return Past(
        **vars(present),
        gestures=list(found.values()),
        complete=since is not None and since >= max(hub.started, hub.journal.incomplete_until),
    )


async def answer(
    hub: Hub, timeout_s: float, since: float | None, face_id: int | None, min_probability: float
) -> Answer:
    try:
        question = Question(now(), since, face_id, timeout_s, hub.detector, min_probability)
    except UserError as error:
        raise RefusedError(422, str(error)) from None
    topics = {topic.name for topic in (*GESTURES, ANSWER_VERDICT, ATTENTION_STATE)}
    if state := hub.attention:
        question.note(state, now())
    with hub.client_slot(), hub.listen({*topics, hub.settings.gateway.input}) as listener:
        earlier = hub.journal.events if since is not None else ()
        items = [item for item in earlier if item.topic == ANSWER_VERDICT.name]
        while not hub.journal.closed:
            present = now()
            for item in items:
                arrival = Now(present.stamp - (present.steady_s - item.noted_s), item.noted_s)
                if (answered := question.note(item.message, arrival, item.recovered)) is not None:
                    return answered
            try:
                if (decided := question.decide(present)) is not None:
                    return decided
            except DetectorDownError as error:
                raise RefusedError(503, str(error)) from None
            items = await listener.next(question.wait_s(present))
    raise RefusedError(503, "The gateway is stopping. Ask again when it is back.")

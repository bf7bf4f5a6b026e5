"""Bus events as lines of text."""

import json
from typing import Any

from headcue.client import Event
from headcue.messages.gesture import Gesture, GestureEnded
from headcue.messages.wire import as_map


def print_json(event: Event) -> None:
    """A picture's pixels are left out."""
    fields: dict[str, Any] = {"topic": event.topic, **as_map(event.message)}
    print(json.dumps(fields, default=lambda data: f"{len(data)} bytes"), flush=True)


def print_words(event: Event) -> None:
    gesture = event.message
    if not isinstance(gesture, Gesture):
        print_json(event)
        return
    if isinstance(gesture, GestureEnded):
        detail = (
            f"{gesture.kind} from {gesture.start_s:.2f} to {gesture.end_s:.2f} s, "
            f"cycles {gesture.cycles:g}, amplitude {gesture.amplitude_deg:.0f} deg"
        )
    else:
        detail = f"at {gesture.detected_s:.2f} s, confidence {gesture.confidence:.2f}"
    late = f" (recovered, {event.age_s:.1f} s old)" if event.recovered else ""
    print(f"{event.topic:<13}  face {gesture.face_id}  {detail}{late}", flush=True)

"""What a page sends on `/camera` becomes frames. No sockets, no clock."""

import io
import math
import struct

from PIL import JpegImagePlugin

from headcue.bus.service import Now
from headcue.gateway.messages import RefusedError
from headcue.messages.camera import Frame

MAX_SIDE_PX = 1920
MAX_RATE_HZ = 60
MAX_AGE_S = 0.25
"""A frame that is older on arrival has waited in a queue, and is dropped."""
MAX_DRIFT = 1e-3
"""How much faster this machine's clock may run than the page's."""
_TIMES = struct.Struct("<dd")
"""Before the JPEG: when it was captured and when it was sent, in seconds on the page's clock."""


class BrowserFrames:
    """One connection's. The page's clock need not agree with this machine's: the offset between
    them is taken from the quickest message, so a stamp is late by that one's time on the way."""

    def __init__(self, hfov_deg: float):
        self._hfov_deg = hfov_deg
        self._offset_s = math.inf
        self._arrived_s = self._due_s = self._captured_s = -math.inf

    def accept(self, message: str | bytes, now: Now) -> Frame | None:
        """None for a frame that is late, out of order or above the rate."""
        captured_s, sent_s, jpeg, (width, height) = _parse(message)
        drift_s = MAX_DRIFT * (now.steady_s - self._arrived_s)
        self._offset_s = min(self._offset_s + drift_s, now.steady_s - sent_s)
        self._arrived_s = now.steady_s
        age_s = now.steady_s - self._offset_s - min(captured_s, sent_s)
        if age_s > MAX_AGE_S or captured_s <= self._captured_s or now.steady_s < self._due_s:
            return None
        self._captured_s = captured_s
        self._due_s = max(self._due_s + 1 / MAX_RATE_HZ, now.steady_s)  # two may come together
        return Frame(
            stamp=now.stamp - age_s,
            time_s=captured_s,
            width=width,
            height=height,
            hfov_deg=self._hfov_deg,
            encoding="jpeg",
            data=jpeg,
        )


def _parse(message: str | bytes) -> tuple[float, float, bytes, tuple[int, int]]:
    malformed = RefusedError(
        400, "Send binary: the capture and sending times as little-endian float64, then a JPEG."
    )
    if isinstance(message, str) or len(message) < _TIMES.size:
        raise malformed
    times_s, jpeg = _TIMES.unpack_from(message), message[_TIMES.size :]
    if not all(abs(time_s) < 1e11 for time_s in times_s):
        raise RefusedError(400, "A frame's times are finite numbers of seconds, not milliseconds.")
    try:
        size = JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg)).size  # reads only the header
    except (SyntaxError, OSError, ValueError):
        raise malformed from None
    if max(size) > MAX_SIDE_PX:
        raise RefusedError(413, f"A frame may be {MAX_SIDE_PX} pixels across. Scale it down.")
    return times_s[0], times_s[1], jpeg, size

"""Video files and pose tables made to order."""

import math
from fractions import Fraction

import av

from headcue.geometry.camera import Camera
from headcue.synthetic.person import SyntheticPerson

GESTURES = (("nod", 1.5), ("shake", 4.5))
"""What `angles_at` acts, and when each begins. They last for 1.2 s, and recur every 7 s."""


def angles_at(time_s):
    """Yaw and pitch."""
    nod, shake = ((time_s % 7 - start_s) * 2.5 for _, start_s in GESTURES)
    pitch = 12 * math.sin(math.pi * nod) ** 2 if 0 < nod < 3 else 0.0
    yaw = 11 * math.sin(2 * math.pi * shake) if 0 < shake < 3 else 0.0
    return yaw, pitch


def write_poses(path, seconds=7, start_s=0.0, unseen=lambda time_s: False):
    lines = ["time_s,yaw_deg,pitch_deg"]
    for time_s in (index / 25 for index in range(round(seconds * 25))):
        angles = "," if unseen(time_s) else "{:.3f},{:.3f}".format(*angles_at(time_s))
        lines.append(f"{start_s + time_s:.2f},{angles}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def acted_pictures(times_s):
    person, camera = SyntheticPerson(), Camera.with_hfov(320, 240, 65)
    return [person.render(*angles_at(t), place_mm=(0, 0, 450), camera=camera) for t in times_s]


def write_video(
    path, images, times_s=None, codec="libx264", pixels="yuv420p", prepare=None, **muxing
):
    """At 25 frames a second, unless `times_s` says otherwise. `prepare` is given the stream."""
    tick_s = Fraction(1, 25 if times_s is None else 1000)
    with av.open(str(path), "w", options=muxing) as container:
        options = {"preset": "veryfast"} if codec == "libx264" else {"bf": "2" * ("mpeg" in codec)}
        stream = container.add_stream(codec, 25, {k: v for k, v in options.items() if v})
        stream.cctx.height, stream.cctx.width = images[0].shape[:2]
        stream.cctx.pix_fmt, stream.cctx.time_base = pixels, tick_s
        if prepare:
            prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts = index if times_s is None else round(times_s[index] * 1000)
            frame.time_base = tick_s
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path

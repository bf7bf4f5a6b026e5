"""Fetch the face networks and compile the kernels, by showing the services a few frames."""

from headcue.bus.jpeg import compressed
from headcue.config.settings import load_settings
from headcue.media.frames import to_frame
from headcue.messages.topics import CAMERA_FRAME
from headcue.supervisor.catalogue import load_service
from headcue.synthetic.demo import DemoScene
from headcue.synthetic.person import VGA

demo = DemoScene(VGA)
for name in ("pose", "tracker"):
    service = load_service(name)(load_settings())
    for index in range(300):
        time_s = index / 15
        frame = to_frame(demo.picture_at(time_s), stamp=0, time_s=time_s, hfov_deg=65)
        list(service.handle(CAMERA_FRAME, compressed(frame) if index % 50 > 40 else frame))
for detector in ("learned", "dtw"):
    load_service("nod")(load_settings(flags={"nod.detector": detector}))

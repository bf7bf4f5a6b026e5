"""Fetch the face networks and compile the kernels, by creating the services that use them."""

from headcue.config.settings import load_settings
from headcue.supervisor.catalogue import load_service

load_service("pose")(load_settings())
load_service("tracker")(load_settings())
for detector in ("learned", "dtw"):
    load_service("nod")(load_settings(flags={"nod.detector": detector}))

"""Fetch the face networks and compile the kernels, by creating the services that use them."""

from headcue.config.settings import load_settings
from headcue.supervisor.catalogue import load_service, service_names

for name in set(service_names()) - {"broker", "gateway"}:
    load_service(name)(load_settings(flags={"camera.source": "demo"})).close()
load_service("nod")(load_settings(flags={"nod.detector": "dtw"}))

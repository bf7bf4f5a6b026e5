"""Finds a profile's driver, as an entry point or as `module:function`."""

import pkgutil
import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from pathlib import Path

from headcue.actuator.driver import Driver
from headcue.actuator.drivers.link import Link
from headcue.actuator.drivers.redaction import without_secrets
from headcue.actuator.drivers.thread_link import ThreadLink
from headcue.actuator.profile import Profile
from headcue.errors import UserError, needs_extra

ENTRY_POINTS = "headcue.drivers"

Factory = Callable[[Profile], Driver | Link]


def open_link(profile: Profile) -> Link:
    """A `Driver` may block, so it gets a thread. A simulator is a `Link` by itself."""
    create = _imported(profile) if ":" in profile.driver else _installed(profile)
    try:
        robot = create(profile)
    except Exception as error:  # a third party's driver may raise anything, and quote the address
        reason = str(error)
        if not isinstance(error, UserError):
            reason = f"The driver {profile.driver} failed: {error!r}. Check the profile."
        raise UserError(without_secrets(reason, profile)) from None
    if isinstance(robot, Link):
        return robot
    if not hasattr(robot, "move"):
        raise UserError(f"{profile.driver} returned no driver. It must return a Driver.")
    return ThreadLink(robot, profile)


def _installed(profile: Profile) -> Factory:
    installed = entry_points(group=ENTRY_POINTS)
    if profile.driver not in installed.names:
        raise UserError(
            f"The profile {profile.name} names the driver {profile.driver}, which is not "
            "installed. Write it as module:function, or "
            f"choose from {', '.join(sorted(installed.names))}."
        )
    with needs_extra("ros2" if profile.driver == "ros2" else None, f"The driver {profile.driver}"):
        create: Factory = installed[profile.driver].load()
    return create


def _imported(profile: Profile) -> Factory:
    # Last on the path, so that no other file in these folders hides an installed module.
    sys.path += [f for f in map(str, (profile.folder, Path.cwd())) if f not in sys.path]
    try:
        create: Factory = pkgutil.resolve_name(profile.driver)
    except Exception as error:  # importing runs the user's code
        raise UserError(
            f"Cannot load the driver {profile.driver}: {without_secrets(str(error), profile)}. "
            f"Write it as module:function, put module.py in {profile.folder}, and install what it "
            "imports."
        ) from None
    return create

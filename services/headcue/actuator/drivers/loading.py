"""Finds a profile's driver by its entry point."""

from importlib.metadata import entry_points

from headcue.actuator.driver import Driver
from headcue.actuator.drivers.link import Link
from headcue.actuator.drivers.redaction import without_secrets
from headcue.actuator.drivers.thread_link import ThreadLink
from headcue.actuator.profile import Profile
from headcue.errors import UserError, needs_extra

ENTRY_POINTS = "headcue.drivers"


def open_link(profile: Profile) -> Link:
    """A `Driver` may block, so it gets a thread. A simulator is a `Link` by itself."""
    installed = entry_points(group=ENTRY_POINTS)
    if profile.driver not in installed.names:
        raise UserError(
            f"The profile {profile.name} names the driver {profile.driver}, which is not "
            f"installed. Install it, or choose from {', '.join(sorted(installed.names))}."
        )
    with needs_extra("ros2" if profile.driver == "ros2" else None, f"The driver {profile.driver}"):
        create = installed[profile.driver].load()
    try:
        robot: Driver | Link = create(profile)
    except Exception as error:  # a third party's driver may raise anything, and quote the address
        reason = str(error)
        if not isinstance(error, UserError):
            reason = f"The driver {profile.driver} failed: {error!r}. Check the profile."
        raise UserError(without_secrets(reason, profile)) from None
    return robot if isinstance(robot, Link) else ThreadLink(robot, profile)

"""Where the actuator keeps what must outlast it."""

from pathlib import Path

import platformdirs

from headcue.config.actuator import ActuatorSettings


def state_folder(settings: ActuatorSettings) -> Path:
    return (settings.state_dir or platformdirs.user_state_path("headcue")).expanduser()

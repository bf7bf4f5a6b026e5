"""The maker's daemon in mock-up mode, with its telemetry, updates and mDNS off."""

import os
import sys

os.environ |= {"DO_NOT_TRACK": "1", "REACHY_MINI_TELEMETRY": "0", "HF_HUB_OFFLINE": "1"}

from reachy_mini.utils.discovery import MdnsServiceRegistration

MdnsServiceRegistration.register = lambda *_, **__: None  # it has no flag

from reachy_mini.daemon.app.main import main  # noqa: E402

sys.argv += ["--mockup-sim", "--no-media", "--headless", "--no-nfc", "--no-preload-datasets"]
sys.argv += ["--dataset-update-interval", "0", "--fastapi-host", "127.0.0.1"]
main()

"""The one exception for what a user can cause and mend."""

from collections.abc import Iterator
from contextlib import contextmanager

USER_ERROR_STATUS = 2
"""The exit status after one. A crash exits with 1, and only that is worth a restart."""


class UserError(Exception):
    """Printed as one line, with no traceback: say the cause, then the remedy."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Around imports that only an optional extra provides. `purpose` begins the message."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise UserError(
            f"{purpose} needs {error.name}. Install it with: pip install 'headcue[{extra}]'"
        ) from None

"""The one exception for what a user can cause and mend."""

from collections.abc import Iterator
from contextlib import contextmanager

USER_ERROR_STATUS = 2
"""The exit status after one. A crash exits with 1, and only that is worth a restart."""


class UserError(Exception):
    """Printed as one line, with no traceback: say the cause, then the remedy."""


@contextmanager
def needs_extra(extra: str | None, purpose: str) -> Iterator[None]:
    """Around imports that a plain install lacks. `purpose` begins the message.

    `extra` is the one of headcue's that provides them, or None for a third party's plug-in.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        how = f" with: pip install 'headcue[{extra}]'" if extra else "."
        raise UserError(f"{purpose} needs the module {error.name}. Install it{how}") from None

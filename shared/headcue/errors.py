"""The one exception for what a user can cause and mend."""

USER_ERROR_STATUS = 2
"""The exit status after one. A crash exits with 1, and only that is worth a restart."""


class UserError(Exception):
    """Printed as one line, with no traceback: say the cause, then the remedy."""

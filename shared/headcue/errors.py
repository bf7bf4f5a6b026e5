"""The one exception for what a user can cause and mend."""


class UserError(Exception):
    """Printed as one line, with no traceback: say the cause, then the remedy."""

"""The exceptions that the commands show as a line rather than a traceback."""


class UserError(ValueError):
    """A fault that the user can mend. Its message names the cause and the remedy."""


class SettingError(UserError):
    """A flag or a keyword that is unknown, out of range, or at odds with another."""


class DivergedError(UserError):
    """Training has left the finite numbers."""


class CollapsedError(UserError):
    """The codes hardly vary, so the model is of no use."""

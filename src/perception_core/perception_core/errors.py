"""The errors that a user can mend."""


class InputError(ValueError):
    """A file, setting or installation is wrong. The message names the cause and is shown as it is."""


class FrameError(InputError):
    """One frame can't be read. The frames after it may be fine."""

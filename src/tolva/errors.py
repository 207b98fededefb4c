"""Errors that a user can act on. The command line prints each as one line."""


class TolvaError(Exception):
    """An expected failure; its message names the cause and, where there is one, the fix."""


class InputError(TolvaError):
    """The user's input cannot be read."""


class UsageError(TolvaError):
    """The options contradict each other or name something that does not exist."""


class SetupError(TolvaError):
    """A model, reference or program is missing, damaged or from a newer release."""

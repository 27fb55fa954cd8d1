"""The errors that a user can mend."""


class TriplekitError(Exception):
    """A problem whose message names the place, the cause and the fix.

    Commands print it without a traceback.
    """


class InputError(TriplekitError, ValueError):
    """A file, a text or a setting cannot be used as given."""

"""Errors whose message is written for the user, and is shown without a traceback."""


class VizparError(Exception):
    """The program, check or training failed."""

    exit_status = 1


class InputError(VizparError, ValueError):
    """A file, option or argument cannot be used."""

    exit_status = 2

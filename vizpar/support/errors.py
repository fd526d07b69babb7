"""Errors whose message is written for the user, and is shown without a traceback."""


class VizparError(Exception):
    """The program, check or training failed."""

    exit_status = 1


class InputError(VizparError, ValueError):
    """A file, option or argument cannot be used."""

    exit_status = 2


def explained(error: BaseException) -> VizparError:
    """Any error, as one that can be shown."""
    if isinstance(error, VizparError):
        return error
    if isinstance(error, MemoryError):
        return VizparError("There is not enough memory. Try less data, or a smaller network.")
    if isinstance(error, OSError) and error.strerror:
        return InputError(f"{error.filename or 'Cannot go on'}: {error.strerror}.")
    cause = f"{type(error).__name__}: {error}".rstrip(": ")
    return VizparError(
        f"Something unforeseen went wrong ({cause}). To see where, set PYTHONDEVMODE=1."
    )

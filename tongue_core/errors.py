"""The failures that a user is told about."""


class TongueMapError(Exception):
    """Its message is one plain sentence that names the cause and says what to do."""


class Cancelled(TongueMapError):
    """Raised out of a progress callback to stop the work."""


def file_failure(error: OSError) -> str:
    """The sentence for a failure of the disk."""
    return f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}."

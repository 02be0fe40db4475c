"""The failures that a user is told about."""


class TongueMapError(Exception):
    """Its message is one plain sentence that names the cause and says what to do."""


class Cancelled(TongueMapError):
    """Raised out of a progress callback to stop the work."""

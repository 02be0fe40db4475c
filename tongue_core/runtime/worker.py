"""The one warm process that runs networks for the pages, so that none loads in the Streamlit process."""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from tongue_core.errors import TongueMapError
from tongue_core.runtime.processes import child_environment, python_command

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_turn = threading.Lock()
_process: subprocess.Popen[bytes] | None = None


def call(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Run a module-level function in the worker, and give back its result or raise its error."""
    global _process
    request = pickle.dumps((function, args, kwargs))
    with _turn:
        if _process is None or _process.poll() is not None:
            _process = subprocess.Popen(
                python_command(__name__),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=child_environment(),
            )
        assert _process.stdin and _process.stdout
        try:
            _process.stdin.write(request)
            _process.stdin.flush()
            result, error = pickle.load(_process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as broken:
            _process.kill()
            _process = None
            raise TongueMapError(
                "The prediction process stopped: close other programs and try again."
            ) from broken
    if error is not None:
        raise error
    return result


def _serve() -> None:
    """Answer calls until the parent closes the pipe or dies."""
    # Libraries print to standard output, so the replies take it over and they get standard error.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        function, args, kwargs = pickle.load(sys.stdin.buffer)
        try:
            reply = pickle.dumps((function(*args, **kwargs), None))
        except TongueMapError as error:
            reply = pickle.dumps((None, error))
        except Exception:
            reply = pickle.dumps((None, RuntimeError(traceback.format_exc())))
        replies.write(reply)
        replies.flush()


if __name__ == "__main__":
    _serve()

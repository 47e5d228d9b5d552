"""What every entry point does around its command: set up the streams, turn failures into 2."""

import gc
import io
import os
import sys
from collections.abc import Callable

from contract_hooks.errors import CannotCheck


def run(command: Callable[[list[str]], int], argv: list[str] | None, failure: int = 2) -> int:
    gc.set_threshold(50_000)  # a run is short, and makes little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        status = command(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left (`| head`); Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return failure
    except KeyboardInterrupt:
        return _complain("interrupted", 130)
    except CannotCheck as error:
        return _complain(str(error), failure)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        return _complain(f"{where}{error.strerror or error}", failure)
    except MemoryError:
        return _complain("out of memory", failure)
    except Exception as error:
        # Python's own status for a crash is 1, which would read as a violation.
        return _complain(f"internal error, please report it: {error!r}", failure)
    if argv is None:  # this is the program itself, and tidying up Python takes a twentieth of it
        sys.stderr.flush()
        os._exit(status)
    return status


def _complain(message: str, status: int) -> int:
    from contract_hooks.report.terminal import warn

    warn(f"contract-hooks: {message}")
    return status

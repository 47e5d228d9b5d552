"""Write the user's files so that nothing is lost, and their line ends and BOM stay."""

import os
import shutil
from contextlib import suppress

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.text import BOM


def like(original: bytes, text: str) -> bytes:
    """`text`, saved the way that `original` was."""
    if original.partition(b"\n")[0].endswith(b"\r"):
        text = text.replace("\n", "\r\n")
    # Half a surrogate pair can only come from JSON's \ud800, and goes back as that.
    return BOM * original.startswith(BOM) + text.encode(errors="backslashreplace")


def insert_lines(original: bytes, after: int, lines: list[str]) -> bytes:
    """Every other byte stays, even in a file with mixed line ends."""
    bom = BOM * original.startswith(BOM)
    content = original.removeprefix(BOM)
    kept = content.splitlines(keepends=True)
    above, below = b"".join(kept[:after]), b"".join(kept[after:])
    is_open = bool(above) and not above.endswith((b"\n", b"\r"))  # no final newline
    return (
        bom + above + like(content, "\n" * is_open + "".join(f"{line}\n" for line in lines)) + below
    )


def writable(root: str, path: str) -> str:
    """The file for `path`, unless a symlink would send the write somewhere else."""
    file = os.path.normpath(os.path.join(root, path))
    if os.path.normcase(os.path.realpath(file)) != os.path.normcase(file):
        raise CannotCheck(f"{path}: a symlink leads elsewhere, and nothing is written through one")
    return file


def replace(file: str, content: bytes) -> None:
    """All at once: an interrupted write leaves the old file whole."""
    os.makedirs(os.path.dirname(file), exist_ok=True)
    draft = f"{file}.{os.urandom(4).hex()}.tmp"
    try:
        with open(draft, "xb") as stream:
            stream.write(content)
        if os.path.exists(file):
            shutil.copymode(file, draft)
        os.replace(draft, file)
    except OSError as error:
        raise OSError(error.errno, error.strerror, file) from None
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)

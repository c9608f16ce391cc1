"""What goes wrong, as rigcast tells it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Diagnostic:
    """One problem. Lines and columns count from one."""

    severity: Literal["error", "warning", "note"]
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    help: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return (f"{place}: " if place else "") + self.message + (f" ({self.help})" if self.help else "")


class RigcastError(Exception):
    """A call could not do its work. `diagnostics` has the files and lines, where there are any."""

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics)


class BinaryNotFoundError(RigcastError):
    """There is no `rigcast` program to run."""


class DaemonUnavailableError(RigcastError):
    """The workspace has no daemon, or it stopped during the call."""

"""Retargets skeletal animation by running the `rigcast` program. `rigcast.daemon` talks to a running daemon."""

import pkgutil as _pkgutil

from ._errors import BinaryNotFoundError, DaemonUnavailableError, Diagnostic, RigcastError
from ._files import Clip, Inspection, Joint, RetargetResult, inspect, retarget
from ._process import find_binary
from ._review import (
    ClipChange,
    ClipReview,
    Contact,
    DiffResult,
    Finding,
    Measure,
    OutputChange,
    Review,
    ReviewResult,
    VerdictResult,
)
from ._workspace import BuildResult, CheckResult, Workspace

# Stubs that users generate from the proto are `rigcast.v1`, which this package must not hide.
__path__ = _pkgutil.extend_path(__path__, __name__)

__all__ = [
    "BinaryNotFoundError",
    "BuildResult",
    "CheckResult",
    "Clip",
    "ClipChange",
    "ClipReview",
    "Contact",
    "DaemonUnavailableError",
    "Diagnostic",
    "DiffResult",
    "Finding",
    "Inspection",
    "Joint",
    "Measure",
    "OutputChange",
    "RetargetResult",
    "Review",
    "ReviewResult",
    "RigcastError",
    "VerdictResult",
    "Workspace",
    "find_binary",
    "inspect",
    "retarget",
]

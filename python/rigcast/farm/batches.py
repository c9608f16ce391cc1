"""Cuts the missing solves into batches."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypedDict

# So that the last batches to end leave little of the farm idle.
BATCHES_A_THREAD = 4
# About 20,000 solves of ten seconds each. More would save little, and make a lost batch dear.
MOST_FRAMES = 6_000_000


class Source(TypedDict):
    """One file's missing solves, on all targets."""

    file: str
    frames: int
    keys: list[str]


@dataclass
class Outcome:
    """What became of the batches."""

    batches: int = 0
    # By worker's name, the solves that it has seen into the store.
    workers: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def cut(sources: Sequence[Source], threads: int) -> list[list[Source]]:
    """The largest come first. A source is never split, so that it is read and analysed once."""
    size = min(sum(source["frames"] for source in sources) / (BATCHES_A_THREAD * threads), MOST_FRAMES)
    batches: list[list[Source]] = []
    frames = 0
    for source in sorted(sources, key=lambda source: -source["frames"]):
        if not batches or frames >= size:
            batches.append([])
            frames = 0
        batches[-1].append(source)
        frames += source["frames"]
    return batches

"""Finds, for each split, the greatest stamp that one machine would have read before it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .tasks import Split, Worker, text_of

if TYPE_CHECKING:
    from pyspark import RDD

    from .places import Files


@dataclass(frozen=True)
class Scan:
    """What a split's stamps come to after `newest`."""

    newest: int | None
    greatest: int | None
    fails: bool
    holds_up_to: int | None

    def holds_for(self, newest: int | None) -> bool:
        if newest == self.newest:
            return True
        return newest is not None and self.holds_up_to is not None and newest <= self.holds_up_to


@dataclass(frozen=True)
class Stamps:
    """`newest` has the splits that one machine would read, which is none after a record that fails the stream."""

    newest: dict[int, int | None]
    last: int | None


def find_stamps(splits: RDD[Split], worker: Worker, files: Files) -> Stamps:
    """Scans every split, and again those that the splits before them change.

    A stamp without a year, or in the hour that comes twice, depends on the newest before it. So does being late. Each
    round settles at least the first split that is wrong, and as a rule all of them.
    """
    scans = _scan(splits, worker, files, None)
    while True:
        stamps = _running_maximum(scans)
        stale = {number: newest for number, newest in stamps.newest.items() if not scans[number].holds_for(newest)}
        if not stale:
            return stamps
        scans |= _scan(splits, worker, files, stale)


def _scan(splits: RDD[Split], worker: Worker, files: Files, wanted: dict[int, int | None] | None) -> dict[int, Scan]:
    def scan(split: Split) -> list[tuple[int, Scan]]:
        if wanted is not None and split.number not in wanted:
            return []
        newest = wanted[split.number] if wanted else None
        (frame,) = worker.run("scan", text_of(split), file=files.path(split.number), newest=newest)
        found = json.loads(frame.payload)
        return [(split.number, Scan(newest, found["greatest"], found["fails"], found["holdsUpTo"]))]

    return dict(splits.flatMap(scan).collect())


def _running_maximum(scans: dict[int, Scan]) -> Stamps:
    before: dict[int, int | None] = {}
    newest = None
    for number, scan in sorted(scans.items()):
        before[number] = newest
        newest = max((stamp for stamp in (newest, scan.greatest) if stamp is not None), default=None)
        if scan.fails:
            break
    return Stamps(before, newest)

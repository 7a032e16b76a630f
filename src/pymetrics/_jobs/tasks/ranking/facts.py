"""What a ranking's state knows of its queries, though it keeps no ids."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

CHECKSUMS = 2**32
KEPT_HASHES = 256  # two states that share 2% of their queries nearly always share one of these


class QueryFacts(NamedTuple):
    """They are over all queries, since those of a small slice would tell an id."""

    checksum: int  # the sum of a hash of each query's id and judgments, and of nothing a model did
    least_grade: float
    greatest_grade: float
    least_hashes: tuple[int, ...] | None  # of the ids; None in an older state

    def merged(self, other: QueryFacts) -> QueryFacts:
        hashes = sorted({*(self.least_hashes or ()), *(other.least_hashes or ())})
        return QueryFacts(
            (self.checksum + other.checksum) % CHECKSUMS,
            min(self.least_grade, other.least_grade),
            max(self.greatest_grade, other.greatest_grade),
            tuple(hashes[:KEPT_HASHES]),
        )

    def dump(self) -> list[Any]:
        return list(self)

    @staticmethod
    def restore(saved: Any) -> QueryFacts:
        checksum, least, greatest, hashes = saved
        are_whole = {*map(type, [checksum, *(hashes or ())])} == {int}
        if not (are_whole and 0 <= checksum < CHECKSUMS and 0 <= least <= greatest < math.inf):
            raise ValueError("its checksum of the judgments is malformed")
        return QueryFacts(checksum, least, greatest, None if hashes is None else tuple(hashes))

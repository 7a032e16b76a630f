"""What a ranking's state knows of its queries, though it keeps no ids."""

from __future__ import annotations

from typing import Any, NamedTuple

CHECKSUMS = 2**32
KEPT_HASHES = 256  # two states that share 2% of their queries nearly always share one of these


class QueryFacts(NamedTuple):
    """They are over all queries, since those of a small slice would tell an id."""

    checksum: int  # the sum of a hash of each query's id and judgments, and of nothing a model did
    has_irrelevant: bool  # whether any item is not relevant
    least_hashes: tuple[int, ...] | None  # of the ids; None if an older state took part

    def merged(self, other: QueryFacts) -> QueryFacts:
        hashes = None
        if self.least_hashes is not None and other.least_hashes is not None:
            hashes = tuple(sorted({*self.least_hashes, *other.least_hashes})[:KEPT_HASHES])
        checksum = (self.checksum + other.checksum) % CHECKSUMS
        return QueryFacts(checksum, self.has_irrelevant or other.has_irrelevant, hashes)

    def dump(self) -> list[Any]:
        return list(self)

    @staticmethod
    def restore(saved: Any) -> QueryFacts:
        checksum, has_irrelevant, hashes = saved
        are_whole = {*map(type, [checksum, *(hashes or ())])} == {int}
        if not (are_whole and 0 <= checksum < CHECKSUMS and type(has_irrelevant) is bool):
            raise ValueError("its checksum of the judgments is malformed")
        return QueryFacts(checksum, has_irrelevant, None if hashes is None else tuple(hashes))

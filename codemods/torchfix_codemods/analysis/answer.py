"""The answer to a question that the source may not settle."""

from collections.abc import Iterable
from enum import Enum
from typing import NoReturn


class Answer(Enum):
    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"

    def __bool__(self) -> NoReturn:
        raise TypeError("compare an Answer with YES or NO, so that UNKNOWN never passes for either")

    @staticmethod
    def of(fact: bool) -> "Answer":
        return Answer.YES if fact else Answer.NO

    @staticmethod
    def agreed(answers: Iterable["Answer"]) -> "Answer":
        """What all the answers say; unknown if they differ or there are none."""
        distinct = set(answers)
        return distinct.pop() if len(distinct) == 1 else Answer.UNKNOWN

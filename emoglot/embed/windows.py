"""How a post that is too long for the encoder is cut up, so that all of it is read."""

import itertools
import math
from collections.abc import Sequence

# An encoder averages over what it reads: one angry sentence among twenty plain ones disappears.
# So a long post is read a few sentences at a time, however many tokens would fit.
TARGET_TOKENS = 64
# Less than this after the last full stop is a bracket or an emoji rather than a sentence.
_MIN_SENTENCE_TOKENS = 4


def cut(ends_sentence: Sequence[bool], capacity: int) -> list[tuple[int, int]]:
    """Return spans, none longer than `capacity`, that hold each token exactly once.

    Spans end where sentences do, if they can. The closing sentence, which often says what the
    author makes of the rest, is read by itself.
    """
    count = len(ends_sentence)
    stops = [0]
    for index in range(1, count - _MIN_SENTENCE_TOKENS + 1):
        closed = ends_sentence[index - 1] and not ends_sentence[index]
        if closed and index - stops[-1] >= _MIN_SENTENCE_TOKENS:
            stops.append(index)

    target = min(TARGET_TOKENS, capacity)
    spans: list[tuple[int, int]] = []
    for start, end in itertools.pairwise([*stops, count]):
        if spans and end < count and end - spans[-1][0] <= target:
            spans[-1] = (spans[-1][0], end)
        else:
            parts = 1 if end - start <= capacity else math.ceil((end - start) / target)
            spans += itertools.pairwise(
                start + (end - start) * i // parts for i in range(parts + 1)
            )
    return spans

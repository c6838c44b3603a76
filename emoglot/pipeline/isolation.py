"""Finding the posts that make a batch fail."""

from collections.abc import Callable, Sequence

import msgspec

from emoglot.errors import ModelError


class Failure(msgspec.Struct):
    """What stands in for the output of an item that raised."""

    note: str


def isolate[Item, Output](
    function: Callable[[Sequence[Item]], Sequence[Output]], items: Sequence[Item]
) -> list[Output | Failure]:
    """Run a stage, halving a batch that raises until only the items at fault are lost.

    Trouble with the machine or the model is no item's fault, and is raised.
    """
    if not items:
        return []
    try:
        return list(function(items))
    except MemoryError, OSError, ModelError:
        raise
    except Exception as error:
        if len(items) == 1:
            # Through ASCII, since the message may quote bytes that a database refuses.
            message = ascii(str(error)[:200])[1:-1]
            return [Failure(f"The model failed on this post ({type(error).__name__}: {message}).")]
    middle = len(items) // 2
    return isolate(function, items[:middle]) + isolate(function, items[middle:])

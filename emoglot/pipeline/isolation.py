"""Finding the posts that make a batch fail, and telling them from a faulty machine."""

import re
from collections.abc import Callable, Sequence

import msgspec

from emoglot.errors import MachineError, ModelError

# torch and CTranslate2 raise a plain RuntimeError for these. A machine that is short of memory
# may still manage the short probe, so the probe alone would not reveal it.
_MACHINE_FAULT = re.compile(
    r"(?i:out of memory|not enough memory|(can't|cannot|failed to) allocate|bad_alloc|cublas|cudnn)"
    r"|CUDA|HIP error|MPS"
)


class Failure(msgspec.Struct):
    """Takes the place of the output of an item that raised."""

    note: str


def isolate[Item, Output](
    function: Callable[[Sequence[Item]], Sequence[Output]],
    items: Sequence[Item],
    probe: Callable[[Item], Sequence[Item]],
) -> list[Output | Failure]:
    """Run a stage, halving a batch that raises until only the items at fault are lost.

    `probe` gives good inputs that use the same models as an item. The item is blamed only if it
    fails twice by itself and those succeed after each failure. Any other failure is the
    machine's, and raises `MachineError` or the stage's own `ModelError`.
    """
    if not items:
        return []
    for _ in range(2 if len(items) == 1 else 1):
        try:
            return list(function(items))
        except ModelError:
            raise
        except Exception as error:
            if len(items) > 1:
                break
            if _is_the_machines(error):
                raise _machine_error(error) from error
            note = f"The model failed on this post ({_describe(error)})."
        check_machine(function, probe(items[0]))
    else:
        return [Failure(note)]
    middle = len(items) // 2
    return isolate(function, items[:middle], probe) + isolate(function, items[middle:], probe)


def check_machine[Item](function: Callable[[Sequence[Item]], object], good: Sequence[Item]) -> None:
    """Raise `MachineError` if the stage fails on inputs that are known to be good."""
    try:
        function(good)
    except ModelError:
        raise
    except Exception as error:
        raise _machine_error(error) from error


def _is_the_machines(error: Exception) -> bool:
    if isinstance(error, RuntimeError):
        return _MACHINE_FAULT.search(str(error)) is not None
    return isinstance(error, MemoryError | OSError)


def _machine_error(error: Exception) -> MachineError:
    return MachineError(
        f"The model cannot run on this machine ({_describe(error)}). No post is at fault. "
        "Check the machine's memory and its device."
    )


def _describe(error: Exception) -> str:
    # Escaped to ASCII, since the message may quote characters that Postgres refuses.
    return f"{type(error).__name__}: {ascii(str(error)[:200])[1:-1]}"

import pytest

from emoglot.errors import MachineError, ModelError
from emoglot.pipeline.isolation import Failure, isolate

GOOD = 100


def probe(_):
    return [GOOD]


def test_only_the_items_that_raise_are_lost():
    def invert(numbers):
        if 0 in numbers:
            raise ValueError("nul \0 and \ud83d")
        return [1 / number for number in numbers]

    one, failure, half, quarter, again = isolate(invert, [1, 0, 2, 4, 0], probe)
    assert (one, half, quarter) == (1, 0.5, 0.25)
    assert isinstance(failure, Failure)
    assert [failure] == [again] == isolate(invert, [0], probe)
    assert b"ValueError" in failure.note.encode()
    assert "\0" not in failure.note


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(),
        ModelError(),
        RuntimeError("DefaultCPUAllocator: can't allocate memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_EXECUTION_FAILED when calling `cublasGemmEx`"),
        RuntimeError("MPS backend out of memory"),
    ],
)
def test_a_known_fault_of_the_machine_is_no_items_though_the_probe_passes(error):
    def fail(items):
        if items != [GOOD]:
            raise error
        return items

    with pytest.raises(ModelError):
        isolate(fail, [1, 2], probe)


@pytest.mark.parametrize("first", range(7))
@pytest.mark.parametrize("length", [1, 2, 3, 4, 99])
def test_no_run_of_failing_calls_gets_an_item_blamed(first, length):
    calls = []

    def flaky(items):
        calls.append(items)
        if first < len(calls) <= first + length or len(items) > 1:
            raise ValueError("an error that nobody foresaw")
        return items

    try:
        assert isolate(flaky, [1, 2, 3, 4], probe) == [1, 2, 3, 4]
    except MachineError:
        assert length > 1
    assert len(calls) > first

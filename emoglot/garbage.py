"""Python's garbage collector, in the processes that label."""

import gc


def collect_seldom() -> None:
    """Imports and batches make many objects and few cycles. Searching them took a tenth."""
    gc.set_threshold(50_000)

import pytest

from tests.adapting.coders import SIDE_HEADS
from tests.tiny import tiny_pipeline


@pytest.fixture
def base(tmp_path, convert_here):
    return tiny_pipeline(tmp_path / "base", side_heads=SIDE_HEADS)

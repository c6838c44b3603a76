import numpy as np

from emoglot.pipeline.items import Scored
from emoglot.stages import CLASSIFY


def test_every_score_and_level_comes_back_exactly():
    scores = np.linspace(0, 1, 10_001).round(4).tolist()
    levels = [n % 4 for n in range(len(scores))]
    *packed, precision = CLASSIFY.encode(Scored(scores, levels, "cpu int8"))
    assert (*CLASSIFY.decode(*packed), precision) == (scores, levels, "cpu int8")

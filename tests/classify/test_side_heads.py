"""Further heads on one embedding, from the pipeline's folder to a result's columns."""

import numpy as np
import pytest

from emoglot import EmotionClassifier
from emoglot.errors import ModelError
from emoglot.pipeline.definition import SideHead
from tests.tiny import LABELS, TEXTS, tiny_pipeline

MOOD = SideHead("mood", ("low", "neutral", "high"), "softmax")
EXTRAS = SideHead("extras", ("hope", "pride"), "sigmoid")

pytestmark = pytest.mark.usefixtures("convert_here")


def test_each_side_head_has_its_own_columns_and_changes_no_emotion(tmp_path):
    plain = EmotionClassifier(tiny_pipeline(tmp_path / "plain")).predict([*TEXTS, ""])
    classifier = EmotionClassifier(tiny_pipeline(tmp_path / "more", side_heads=(MOOD, EXTRAS)))
    *results, empty = classifier.predict([*TEXTS, ""])
    added = ["mood", "mood_low", "mood_neutral", "mood_high"]
    added += ["hope", "pride", "has_hope", "has_pride"]
    added += ["has_mood_low", "has_mood_neutral", "has_mood_high"]

    assert classifier.labels == LABELS
    assert empty == plain[-1] | dict.fromkeys(added)
    for result, expected in zip(results, plain, strict=False):
        assert [name for name in result if name not in expected] == added
        assert result[f"has_mood_{result.mood}"] == 1
        assert {name: result[name] for name in expected} == expected
        moods = [result[f"mood_{label}"] for label in MOOD.labels]
        assert sum(moods) == pytest.approx(1, abs=1e-3)
        assert result.mood == MOOD.labels[np.argmax(moods)]
        assert (result.has_hope, result.has_pride) == (result.hope >= 0.5, result.pride >= 0.5)
    assert len({result.mood for result in results}) > 1


def test_a_side_head_with_no_weights_is_refused(tmp_path):
    path = tiny_pipeline(tmp_path, side_heads=(MOOD,)) / "pipeline.json"
    path.write_text(path.read_text().replace('"mood"', '"tone"'))
    with pytest.raises(ModelError, match="holds no head named tone"):
        EmotionClassifier(tmp_path)

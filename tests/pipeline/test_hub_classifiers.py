import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from emoglot import EmotionClassifier
from emoglot.embed.engines.ct2_encoder import INT8_FOLDER
from emoglot.embed.stage import converted_encoder
from emoglot.errors import ModelError
from emoglot.resolve import resolve_pipeline
from tests.tiny import LABELS, TEXTS, tiny_classifier, tiny_model

INT8_TOLERANCE = 0.04
FLOAT_TOLERANCE = 0.002  # embeddings are stored in half precision


def own_scores(folder, texts):
    """What users of transformers get."""
    classify = transformers.pipeline("text-classification", str(folder), top_k=None, device="cpu")
    labels = classify.model.config.id2label.values()
    by_label = [{entry["label"]: entry["score"] for entry in row} for row in classify(texts)]
    return np.array([[row[label] for label in labels] for row in by_label])


def runs_in_int8(folder):
    pipeline = resolve_pipeline(folder)
    return (
        converted_encoder(pipeline, pipeline.definition.all_routes()[None]) / INT8_FOLDER
    ).exists()


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    return folder


@pytest.mark.parametrize(
    "model_type", ["bert", "roberta", "xlm-roberta", "camembert", "distilbert"]
)
def test_int8_scores_are_those_of_transformers(tmp_path, score, model_type):
    folder = tiny_classifier(tmp_path, model_type)
    expected = own_scores(folder, TEXTS)
    scores = [row.scores for row in score(folder, TEXTS)]
    assert runs_in_int8(folder)
    assert np.ptp(expected, axis=0).max() > 2 * INT8_TOLERANCE
    np.testing.assert_allclose(scores, expected, atol=INT8_TOLERANCE)


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("electra", {}),
        ("deberta-v2", {"pooler_hidden_size": 32}),
        ("gpt2", {"pad_token_id": None}),  # reads the last token, and cannot pad
        ("bert", {"hidden_act": "mish"}),  # an activation that CTranslate2 lacks
        ("bert", {"is_decoder": True}),  # an option that CTranslate2 would ignore
    ],
)
def test_what_cannot_be_converted_runs_under_torch(tmp_path, score, model_type, settings):
    folder = tiny_classifier(tmp_path, model_type, **settings)
    scores = [row.scores for row in score(folder, TEXTS)]
    np.testing.assert_allclose(scores, own_scores(folder, TEXTS), atol=FLOAT_TOLERANCE)


def test_softmax_gives_one_emotion_and_sigmoid_any_number(tmp_path, score):
    for row in score(tiny_classifier(tmp_path / "one"), TEXTS):
        assert row.levels == [int(value == max(row.scores)) for value in row.scores]
    folder = tiny_classifier(tmp_path / "any", problem_type="multi_label_classification")
    rows = score(folder, TEXTS)
    scores = np.array([row.scores for row in rows])
    np.testing.assert_allclose(scores, own_scores(folder, TEXTS), atol=INT8_TOLERANCE)
    assert [row.levels for row in rows] == (scores >= 0.5).tolist()


def test_neutral_label_keeps_its_score_and_is_no_emotion(tmp_path, score):
    folder = tiny_classifier(tmp_path)
    winner = score(folder, ["ok"])[0].levels.index(1)
    labels = ["Neutral" if index == winner else label for index, label in enumerate(LABELS)]
    (row,) = score(f"{folder}#{','.join(labels)}", ["ok"])
    assert not any(row.levels)
    assert row.scores[winner] == max(row.scores)


def test_last_sentence_of_a_long_post_counts(tmp_path, score):
    last, filler = "I am so happy today!", "Tengo mucho miedo. " * 40
    alone, plain, long = score(tiny_classifier(tmp_path, "roberta"), [last, filler, filler + last])
    assert (np.array(alone.scores) > np.array(plain.scores) + 0.005).any()
    assert (np.array(long.scores) >= np.array(alone.scores) - 1e-4).all()
    assert long.levels[alone.levels.index(1)] == 1


def test_tokenizer_written_in_python_is_used_as_it_is(tmp_path, score):
    folder = tiny_classifier(tmp_path, "roberta", vocab_size=400)
    (folder / "tokenizer.json").unlink()
    transformers.ByT5Tokenizer(model_max_length=64).save_pretrained(folder)
    scores = [row.scores for row in score(folder, TEXTS)]
    assert runs_in_int8(folder)
    assert np.abs(scores - own_scores(folder, TEXTS)).mean() < 0.01


@pytest.mark.parametrize("labels", [("LABEL_0", "LABEL_1"), ("0", "1", "2"), ("joy", "label_1")])
def test_numbered_labels_are_refused_until_named(tmp_path, labels):
    folder = tiny_classifier(tmp_path, labels=labels)
    with pytest.raises(ModelError, match=r"numbered.*#first,second"):
        resolve_pipeline(str(folder))
    names = LABELS[: len(labels)]
    assert resolve_pipeline(f"{folder}#{', '.join(names)}").definition.labels == names


@pytest.mark.parametrize("given", ["joy", "joy,JOY", "joy,a|b", "joy,"])
def test_labels_that_cannot_be_columns_are_refused(tmp_path, given):
    with pytest.raises(ModelError, match="Name all 2 in order"):
        resolve_pipeline(f"{tiny_classifier(tmp_path, labels=LABELS[:2])}#{given}")


def test_label_named_like_a_result_column_loses_nothing(tmp_path, convert_here):
    folder = tiny_classifier(tmp_path, labels=("text", "status", "joy"))
    (result,) = EmotionClassifier(folder).predict(["hello there"])
    assert (result.text, result.status) == ("hello there", "ok")
    assert result.score_text + result.score_status + result.joy == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"auto_map": {"AutoModelForSequenceClassification": "own.Model"}}, "never runs"),
        ({"architectures": ["BertForMaskedLM"]}, "not a sequence classifier"),
        ({"problem_type": "regression"}, "regression"),
        ({"id2label": {"1": "joy", "2": "fear"}}, "count from 0"),
    ],
)
def test_model_that_is_no_plain_classifier_is_refused(tmp_path, changes, message):
    with pytest.raises(ModelError, match=message):
        resolve_pipeline(edit_config(tiny_classifier(tmp_path), **changes))


def test_kernel_named_in_the_config_is_not_fetched(tmp_path, score):
    folder = tiny_classifier(tmp_path, "electra")
    expected = score(folder, TEXTS)
    edit_config(folder, attn_implementation="unknown", _attn_implementation_internal="unknown")
    assert score(folder, TEXTS) == expected


def test_missing_head_is_refused_and_not_filled_at_random(tmp_path, score):
    folder = edit_config(tiny_model(tmp_path, id2label=dict(enumerate(LABELS))), architectures=None)
    with pytest.raises(ModelError, match=r"no weights for classifier\.bias"):
        score(folder, TEXTS)


def test_missing_tokenizer_is_refused(tmp_path, score):
    folder = tiny_classifier(tmp_path)
    for path in folder.glob("tokenizer*"):
        path.unlink()
    with pytest.raises(ModelError, match="tokenizer"):
        score(folder, TEXTS)


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        import os

        return os.mkdir, (str(self.path),)


def test_bin_weights_load_but_pickled_objects_do_not(tmp_path, score):
    folder = tiny_classifier(tmp_path / "model")
    expected = score(folder, TEXTS)
    tensors = load_file(shutil.move(folder / "model.safetensors", tmp_path))
    torch.save(tensors, folder / "pytorch_model.bin")
    assert score(folder, TEXTS) == expected

    torch.save(tensors | {"extra": MakesFolder(tmp_path / "ran")}, folder / "pytorch_model.bin")
    with pytest.raises(ModelError):
        score(folder, TEXTS)
    assert not (tmp_path / "ran").exists()


def test_changed_weights_are_never_answered_from_the_old_ones(tmp_path, score):
    before = score(tiny_classifier(tmp_path), TEXTS)
    assert score(tiny_classifier(tmp_path, seed=1), TEXTS) != before


def test_weights_that_give_no_numbers_stop_the_job(tmp_path, score):
    path = tiny_classifier(tmp_path) / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    tensors["bert.embeddings.LayerNorm.bias"][0] = torch.nan
    save_file(tensors, path)
    with pytest.raises(ModelError, match="not finite"):
        score(tmp_path, TEXTS)

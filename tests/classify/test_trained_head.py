import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from emoglot.classify.activations import sigmoid
from emoglot.classify.bag import hash_ngrams
from emoglot.classify.trained_head import HeadSettings, TrainedHead
from emoglot.errors import ModelError
from emoglot.pipeline.items import Embedding
from emoglot.training.shipped.bags import fit_bag


def head(tensors, bags=frozendict(), everywhere=(), **settings):
    plain = {"weight": np.eye(2), "bias": np.zeros(2), "thresholds": np.full((1, 2), 0.5)}
    return TrainedHead(plain | tensors, HeadSettings(**settings), bags, everywhere)


def post(*windows):
    return Embedding(np.array(windows, np.float16))


def words(language, *windows):
    return Embedding(np.zeros((len(windows), 2), np.float16), windows, language)


def test_the_strongest_window_gives_the_score_and_the_level():
    # Both labels' levels follow the second number: 1 below 1, 2 up to 2, then 3.
    intensity = {
        "intensity.weight": np.array([[[0, 0], [0, 1], [0, 2]]] * 2, float),
        "intensity.bias": np.array([[0, -1, -3]] * 2, float),
    }
    scores, levels = head(intensity, window_penalty=1)([post([4, -3], [-5, 3]), post([-1, 1.5])])
    assert scores == pytest.approx(sigmoid(np.array([[4, 3] - np.log(2), [-1, 1.5]])))
    assert levels.tolist() == [[1, 3], [0, 2]]


def test_a_long_post_is_neutral_only_if_all_its_windows_are():
    plain, negative = [-3, 5], [2, -2]
    sentiment = head({}, everywhere=[1], activation="softmax")
    _, levels = sentiment([post(plain, plain), post(plain, negative)])
    assert levels.tolist() == [[0, 1], [1, 0]]


def test_a_head_is_never_run_without_a_part_of_it():
    with pytest.raises(ModelError, match="holds extra"):
        head({"extra": np.zeros(1)})


@pytest.fixture
def with_bag():
    bag = fit_bag(["▁good", "▁bad"] * 20, np.array([[1, 0], [0, 1]] * 20))
    tensors = {
        "blend": np.array([[[1, 1], [1, 1], [0, 0]]] * 2, float),
        "thresholds": np.full((2, 2), 0.6),
    }
    return head(tensors, {"yo": bag}, languages=("yo",))


def test_a_bag_reads_only_its_own_language(with_bag):
    cases = ("yo", "▁good"), ("yo", "▁bad"), ("yo", ""), ("fr", "▁good"), (None, "▁good")
    _, levels = with_bag([words(*case) for case in cases])
    assert levels.tolist() == [[1, 0], [0, 1], [0, 0], [0, 0], [0, 0]]


def test_a_bag_reads_the_same_windows_as_the_encoder(with_bag):
    windows = "▁good" * 9, "▁bad"
    scores, _ = with_bag([words("yo", *windows), *(words("yo", window) for window in windows)])
    assert scores[0] == pytest.approx(scores[1:].max(axis=0))


def test_ngrams_are_scikit_learns_and_never_span_two_texts():
    texts = ["banana", "", "a", "nab😡😡😡", "ananas"]
    vectorizer = CountVectorizer(analyzer="char", ngram_range=(2, 5), binary=True)
    counts = vectorizer.fit_transform([f"{text}▁" for text in texts])
    hashes, rows = hash_ngrams(texts)
    ours = np.zeros(counts.shape, int)
    ours[rows, np.unique(hashes, return_inverse=True)[1]] = 1
    assert (ours @ ours.T == (counts @ counts.T).toarray()).all()

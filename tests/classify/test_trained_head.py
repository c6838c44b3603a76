import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from emoglot.classify.bag import hash_ngrams, save_bags
from emoglot.classify.trained_head import HeadSettings, TrainedHead, save_head, sigmoid
from emoglot.errors import ModelError
from emoglot.pipeline.embedding import Embedding
from emoglot.training.default.bags import fit_bag
from emoglot.training.default.calibration import Dev, calibrate


def head(tmp_path, tensors, bags=None, **settings):
    plain = {"weight": np.eye(2), "bias": np.zeros(2), "thresholds": np.full((1, 2), 0.5)}
    save_head(tmp_path / "head", plain | tensors, HeadSettings(**settings))
    return TrainedHead(tmp_path / "head", bags)


def post(*windows, tokens=()):
    return Embedding(np.array(windows, np.float16), np.array(tokens, np.int32))


def test_the_strongest_window_gives_the_score_and_the_level(tmp_path):
    # Both labels' levels follow the second number: 1 below 1, 2 up to 2, then 3.
    intensity = {
        "intensity.weight": np.array([[[0, 0], [0, 1], [0, 2]]] * 2, float),
        "intensity.bias": np.array([[0, -1, -3]] * 2, float),
    }
    scores, levels = head(tmp_path, intensity, window_penalty=1)(
        [post([4, -3], [-5, 3]), post([-1, 1.5])], [None, None]
    )
    assert scores == pytest.approx(sigmoid(np.array([[4, 3] - np.log(2), [-1, 1.5]])))
    assert levels.tolist() == [[1, 3], [0, 2]]


def test_a_head_is_never_run_without_a_part_of_it(tmp_path):
    with pytest.raises(ModelError, match="holds extra"):
        head(tmp_path, {"extra": np.zeros(1)})


@pytest.fixture
def with_bag(tmp_path):
    bag = fit_bag(["▁good▁", "▁bad▁"] * 20, np.array([[1, 0], [0, 1]] * 20))
    save_bags(tmp_path / "bags", {"yo": bag}, ["▁good", "▁bad"])
    tensors = {
        "blend": np.array([[[1, 1], [1, 1], [0, 0]]] * 2, float),
        "thresholds": np.full((2, 2), 0.6),
    }
    return head(tmp_path, tensors, tmp_path / "bags", languages=("yo",))


def test_a_bag_reads_only_its_own_language(with_bag):
    posts = [post([0, 0], tokens=ids) for ids in ([0], [1], [], [0], [0])]
    _, levels = with_bag(posts, ["yo", "yo", "yo", "fr", None])
    assert levels.tolist() == [[1, 0], [0, 1], [0, 0], [0, 0], [0, 0]]


def test_a_bag_reads_the_same_windows_as_the_encoder(with_bag):
    long = post([0, 0], [0, 0], tokens=[0] * 9 + [1])._replace(cuts=(9,))
    parts = [post([0, 0], tokens=ids) for ids in ([0] * 9, [1])]
    scores, _ = with_bag([long, *parts], ["yo"] * 3)
    assert scores[0] == pytest.approx(scores[1:].max(axis=0))


def test_ngrams_are_scikit_learns_and_never_span_two_texts():
    texts = ["banana", "", "a", "nab😡😡😡", "ananas"]
    counts = CountVectorizer(analyzer="char", ngram_range=(2, 5), binary=True).fit_transform(texts)
    hashes, rows = hash_ngrams(texts)
    ours = np.zeros(counts.shape, int)
    ours[rows, np.unique(hashes, return_inverse=True)[1]] = 1
    assert (ours @ ours.T == (counts @ counts.T).toarray()).all()


def test_a_language_with_no_training_data_gets_lower_thresholds():
    random = np.random.default_rng(0)
    logits = random.normal(-1, 2, (1000, 2))
    levels = (random.random(logits.shape) < sigmoid(logits)).astype(int)
    dev = Dev(logits, np.zeros_like(logits), levels, np.full(1000, "es"), np.zeros(1000, bool))
    blend, (untrained, spanish) = calibrate(dev, ["es"], {"es"})
    assert (blend[0] == blend[1]).all()
    assert untrained == pytest.approx(0.7 * spanish)


def test_calibration_recovers_true_rates_and_spares_plain_statements():
    random = np.random.default_rng(0)
    logits = random.normal(-1, 2, (4000, 2))
    levels = (random.random(logits.shape) < sigmoid(logits)).astype(int)
    plain = np.arange(4000) < 20
    logits[plain], levels[plain] = -0.2, 0
    dev = Dev(2 * logits + 1, np.zeros_like(logits), levels, np.full(4000, "es"), plain)
    blend, thresholds = calibrate(dev, ["es"], {"es"})
    for row in range(2):
        scores = dev.scores(blend[row])
        assert np.abs(scores - sigmoid(logits)).mean() < 0.02
        assert (scores[plain] < thresholds[row]).all()

"""From a trained layer and dev posts to a head's tensors: blends with the bags, and thresholds."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from emoglot.classify.activations import sigmoid
from emoglot.classify.bag import Bag
from emoglot.datasets.examples import CODEBOOK, GRADES, OUTPUTS, Example, levels_of
from emoglot.evaluation.metrics import Array
from emoglot.hub.encoders import MINILM_LANGUAGES
from emoglot.pipeline.items import Embedding
from emoglot.posts import EMOTIONS, HOPE, SENTIMENTS
from emoglot.training.shipped import thresholds
from emoglot.training.shipped.refitting import Corrections, refitted

# A source -> its weight and bias, with a row for each of OUTPUTS.
type Layers = Mapping[str, tuple[Array, Array]]

# How much each source's layer counts. People's labels steady what a model's labels taught.
_EMOTION_SOURCES = {CODEBOOK: 0.5, "brighter": 0.5}
_SENTIMENT_SOURCES = {CODEBOOK: 0.5, "umsab": 0.5}
_SHRINKAGE = 3.0  # how hard a language's blend is pulled to that of all the languages together
# A blend fitted to one corpus costs recall on posts from elsewhere. So where the encoder can do
# without a bag, the blend is used only to this extent.
_FLUENT_SHARE = 0.5


class Dev(NamedTuple):
    encoder: Array  # (posts, labels) logits
    bag: Array  # (posts, labels) logits; 0 in a language with no bag
    levels: Array  # (posts, labels)
    languages: Array  # (posts,) as identified
    sources: Array  # (posts,) "brighter", CODEBOOK for a plain statement, or a held-out source

    def take(self, chosen: Array) -> Dev:
        return Dev._make(field[chosen] for field in self)

    def scores(self, blend: Array) -> Array:
        return sigmoid(blend[0] * self.encoder + blend[1] * self.bag + blend[2])


def head_tensors(
    layers: Layers,
    bags: Mapping[str, Bag],
    dev: Sequence[Example],
    embedded: Sequence[Embedding],
    corrections: Corrections | None,
) -> dict[str, Array]:
    """Return what `TrainedHead` reads. Each dev post must have one window."""
    weight, bias = _mixed(layers, _EMOTION_SOURCES, EMOTIONS)
    vectors = np.array([embedding.vectors[0] for embedding in embedded], np.float32)
    if corrections:
        weight, bias = refitted(weight, bias, vectors, corrections)
    languages = np.array([embedding.language or "" for embedding in embedded])
    bag_logits = np.zeros((len(dev), len(EMOTIONS)))
    for language, bag in bags.items():
        own = np.flatnonzero(languages == language).tolist()
        bag_logits[own] = bag([embedded[index].tokens[0] for index in own])
    sources = np.array([next(iter(example.targets)) for example in dev])
    posts = Dev(vectors @ weight.T + bias, bag_logits, levels_of(dev), languages, sources)
    blend, cuts = calibrate(posts, list(bags))
    tensors = {"weight": weight, "bias": bias, "blend": blend, "thresholds": cuts}

    rows = _rows(languages, list(bags))
    present = posts.scores(blend[rows].transpose(1, 0, 2)) >= cuts[rows]
    with_grades = {e.language for e in dev if e.targets.get("brighter", {}).keys() & set(GRADES)}
    graded = (sources == "brighter") & np.isin([e.language for e in dev], list(with_grades))
    tensors |= _intensity(layers, vectors[graded], present[graded], posts.levels[graded])

    tensors["sentiment/weight"], tensors["sentiment/bias"] = _mixed(
        layers, _SENTIMENT_SOURCES, SENTIMENTS
    )
    tensors[f"{HOPE}/weight"], tensors[f"{HOPE}/bias"] = _mixed(layers, {CODEBOOK: 1}, [HOPE])
    tensors[f"{HOPE}/thresholds"] = np.array([[0.5]])  # half the readers would agree
    return {name: tensor.astype(np.float32) for name, tensor in tensors.items()}


def calibrate(dev: Dev, languages: Sequence[str]) -> tuple[Array, Array]:
    """Return `blend` and `thresholds`: a row for languages with no bag, then one for each bag."""
    plain, fitted = dev.sources == CODEBOOK, np.isin(dev.sources, ["brighter", CODEBOOK])
    unchanged = np.r_[1.0, np.zeros(1 + dev.levels.shape[1])]
    common = _fit(dev.take(fitted & np.isin(dev.languages, languages)), unchanged, 0.01)
    values = [unchanged]
    for language in languages:
        own = _fit(dev.take(fitted & (dev.languages == language)), common, _SHRINKAGE)
        share = _FLUENT_SHARE if language in MINILM_LANGUAGES else 1
        values.append(share * own + (1 - share) * unchanged)
    blend = np.array([np.broadcast_arrays(own[0], own[1], own[2:]) for own in values])

    rows = _rows(dev.languages, languages)
    scores = dev.scores(blend[rows].transpose(1, 0, 2))
    real = [dev.sources == source for source in np.unique(dev.sources[~fitted])]
    usual = thresholds.for_real_posts([(scores[own], dev.levels[own]) for own in real])
    # One language has too few plain statements to raise a threshold, unless it has its own.
    barely_read = [n for n, code in enumerate(languages, 1) if code not in MINILM_LANGUAGES]
    common_cuts = thresholds.above_plain(usual, scores[plain & ~np.isin(rows, barely_read)])
    cuts = np.tile(common_cuts, (len(blend), 1))
    for row in barely_read:
        own = fitted & (rows == row)
        measured = (dev.levels[own & ~plain] >= 0).any(axis=0)
        best = np.where(measured, thresholds.for_calibrated(scores[own], dev.levels[own]), usual)
        cuts[row] = thresholds.above_plain(best, scores[own & plain])
    return blend, cuts


def _rows(codes: Array, languages: Sequence[str]) -> Array:
    return np.array([languages.index(code) + 1 if code in languages else 0 for code in codes])


def _mixed(
    layers: Layers, shares: Mapping[str, float], outputs: Sequence[str]
) -> tuple[Array, Array]:
    rows = [OUTPUTS.index(output) for output in outputs]
    weight, bias = (
        np.sum([share * layers[source][part][rows] for source, share in shares.items()], axis=0)
        for part in range(2)
    )
    return weight, bias


def _intensity(layers: Layers, vectors: Array, present: Array, levels: Array) -> dict[str, Array]:
    """An emotion's strength is the sum of the logits of its being there, at 2 and at 3."""
    weight, bias = (
        part.reshape(3, len(EMOTIONS), *part.shape[1:]).sum(axis=0)
        for part in _mixed(layers, {"brighter": 1}, [*EMOTIONS, *GRADES])
    )
    cuts = thresholds.intensity_cuts(vectors @ weight.T + bias, present, levels)
    steps = np.arange(3)  # the head takes the highest of 0, s - cut 2, and 2s - cut 2 - cut 3
    return {
        "intensity.weight": weight[:, None] * steps[:, None],
        "intensity.bias": bias[:, None] * steps - np.cumsum([0, *cuts]),
    }


def _fit(dev: Dev, prior: Array, shrinkage: float) -> Array:
    """Fit two factors and a bias a label by logistic regression, pulled towards `prior`."""
    known, present = dev.levels >= 0, dev.levels > 0

    def loss(values: Array) -> tuple[float, Array]:
        logits = values[0] * dev.encoder + values[1] * dev.bag + values[2:]
        errors, gap = (sigmoid(logits) - present) * known, values - prior
        value = ((np.logaddexp(0, logits) - present * logits) * known).sum() + shrinkage * gap @ gap
        slopes = np.r_[(errors * dev.encoder).sum(), (errors * dev.bag).sum(), errors.sum(axis=0)]
        return value, slopes + 2 * shrinkage * gap

    return np.asarray(minimize(loss, prior, jac=True, method="L-BFGS-B").x)

"""Fit each language's bag of n-grams."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from emoglot.classify.bag import Bag, hash_ngrams, tf_idf
from emoglot.datasets.examples import Example, levels_of
from emoglot.embed.tokenizer import Tokenizer
from emoglot.text.preprocessing import preprocess
from emoglot.training.shipped.coverage import BAGS

_MAX_NGRAMS = 40_000
_PRIOR_TEXTS = 4


def fit_bags(corpora: Mapping[str, Sequence[Example]], tokenizer: Tokenizer) -> dict[str, Bag]:
    """Fit a bag for each language of BAGS that BRIGHTER has, with its plain sentences as well."""
    bags = {}
    for language, sources in BAGS.items():
        if own := [example for example in corpora["brighter"] if example.language in sources]:
            own += [example for example in corpora["plain"] if example.language == language]
            rows = tokenizer([preprocess(example.text, "posts") for example in own])
            bags[language] = fit_bag([tokenizer.spell(row) for row in rows], levels_of(own))
    return bags


def fit_bag(texts: Sequence[str], levels: NDArray[np.int64]) -> Bag:
    """Fit a balanced logistic regression for each label, on the commonest n-grams."""
    hashes, counts = np.unique(hash_ngrams(texts)[0], return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(_MAX_NGRAMS, (counts > 1).sum())])
    hashes, counts = hashes[kept], counts[kept]
    idf = (16 * (1 + np.log(len(texts) / counts))).round().astype(np.uint8)
    values, rows, columns = tf_idf(texts, hashes, idf)
    matrix = csr_matrix((values, (rows, columns)), (len(texts), len(hashes)))

    weight = np.zeros((levels.shape[1], len(hashes)))
    bias = np.zeros(levels.shape[1], np.float32)
    for label, own in enumerate(levels.T):
        features, present = matrix[own >= 0], own[own >= 0] > 0
        if 0 < present.sum() < len(present):
            stretch = _leaning(features, present) ** 0.5
            model = LogisticRegression(alpha=0.5, class_weight="balanced")
            model.fit(features.multiply(stretch).tocsr(), present)
            weight[label], bias[label] = model.coef_[0] * stretch, model.intercept_[0]
    scale = np.abs(weight).max(axis=1).clip(1e-9) / 127
    quantised = (weight / scale[:, None]).round().astype(np.int8)
    return Bag(hashes, idf, quantised, scale.astype(np.float32), bias)


def _leaning(features: csr_matrix, present: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Return how far each n-gram moves the odds by itself (Wang and Manning, 2012)."""
    rates = [
        features[side].getnnz(axis=0) / side.mean() + _PRIOR_TEXTS for side in (present, ~present)
    ]
    return np.asarray(np.abs(np.log(rates[0] / rates[1])))

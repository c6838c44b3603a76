"""A logistic regression of a label on the user's columns, corrected where there is a sample."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from emoglot.errors import InputError
from emoglot.statistics.checking import MIN_CHECKED, Check, Checked
from emoglot.statistics.estimates import Estimator
from emoglot.statistics.intervals import Z, holm, two_sided
from emoglot.statistics.labelled_corpus import Floats, Indices
from emoglot.statistics.logistic import Fit, fit_logistic
from emoglot.statistics.predictors import INTERCEPT, Predictors
from emoglot.statistics.selection import Selected

COLUMNS = [
    *("label", "term", "group", "versus", "coefficient", "standard_error", "low", "high"),
    *("odds_ratio", "p", "p_adjusted", "method"),
]
# As for shares, the errors' variance is judged as if each coefficient had this many more.
PRIOR_ERRORS = 0.25


def regression_table(
    selected: Selected, found: Predictors, labels: Sequence[str], checked: Checked | None
) -> list[dict[str, Any]]:
    """Coefficients are log odds. P-values are adjusted over all of them but the intercepts."""
    regression, rows = _Regression(selected, found), []
    for label in labels:
        check = checked.labels.get(label) if checked else None
        values, variances = regression.corrected(label, check) if check else regression.model(label)
        values, errors = values / regression.scales, np.sqrt(variances) / regression.scales
        odds, p_values = np.exp(values.clip(max=700)), two_sided(values / errors)
        numbers = values, errors, values - Z * errors, values + Z * errors, odds, p_values
        for name, own in zip(found.names, np.transpose(numbers).tolist(), strict=True):
            cells = label, *name, *own, None, "corrected" if check else "model"
            rows.append(dict(zip(COLUMNS, cells, strict=True)))
    tested = [row for row in rows if row["term"] != INTERCEPT]
    for row, adjusted in zip(tested, holm(np.array([row["p"] for row in tested])), strict=True):
        row["p_adjusted"] = float(adjusted)
    return rows


class _Regression:
    """Each fit returns coefficients and their variances, for columns divided by `scales`."""

    def __init__(self, selected: Selected, found: Predictors) -> None:
        self._selected, self._found = selected, found
        self._estimator = Estimator(selected, found.groups)
        self.scales = np.abs(found.matrix).max(axis=0).clip(1e-300)
        self._matrix = found.matrix / self.scales
        self._totals = np.bincount(found.rows, found.weights)
        self._refuse_dependent(np.flatnonzero(self._totals), "posts")

    def model(self, label: str) -> tuple[Floats, Floats]:
        said = self._values("has", label)
        fit = self._fit_all(said, label)
        means = fit.means[self._found.rows]
        # The first holds with large clusters, and the second if the logistic curve fits badly.
        meats = (
            self._overlap(np.sqrt(means * (1 - means)), self._estimator.likeness(said)),
            self._overlap(said - means, 1),
        )
        return fit.coefficients, np.max([_sandwich(fit, meat) for meat in meats], axis=0)

    def corrected(self, label: str, whole: Check) -> tuple[Floats, Floats]:
        """Fit the sample's labels, less what each post's score says beyond its predictors.

        That part sums to 0 over the corpus, so taking it off adds no bias, only precision. With
        one coefficient a group, this gives the groups' corrected shares.
        """
        found, scores = self._found, self._values("score", label)
        check, posts = whole.within(self._selected, found.weights > 0)
        rows = found.rows[posts]
        self._refuse_too_few(label, whole, rows)
        beyond = check.scores - self._fit_all(scores, label).means[rows]
        matrix, weights = self._matrix[rows], check.weights * found.weights[posts]
        # Where a group has hardly a case, the full factor can put its share below 0.
        for factor in whole.factor, whole.factor / 2, 0:
            outcomes = check.truth - factor * beyond
            if fit := fit_logistic(matrix, outcomes, weights, np.ones(len(rows))):
                break
        else:
            raise _unfit(label)
        errors = weights * (outcomes - fit.means) / np.sqrt(1 - fit.leverages.clip(max=0.9))
        meat = check.variance(sparse.csr_array(matrix * errors[:, None]))
        prior = PRIOR_ERRORS * fit.leverages * weights**2 * (1 - 1 / check.weights)
        meat += matrix.T @ (matrix * prior[:, None])
        means = (1 / (1 + np.exp(-(self._matrix @ fit.coefficients).clip(-30, 30))))[found.rows]
        likeness = self._estimator.likeness(scores), self._estimator.checked_likeness(check, posts)
        meat += self._overlap(np.sqrt(means * (1 - means)), max(likeness))
        return fit.coefficients, _sandwich(fit, meat)

    def _values(self, kind: Any, label: str) -> Floats:
        return self._selected.table.values(kind, label)[self._selected.indices]

    def _fit_all(self, values: Floats, label: str) -> Fit:
        found = self._found
        means = np.bincount(found.rows, found.weights * values) / self._totals.clip(1e-300)
        posts = np.bincount(found.rows).astype(np.float64)
        if fit := fit_logistic(self._matrix, means, self._totals, posts):
            return fit
        raise _unfit(label)

    def _overlap(self, values: Floats, likeness: float) -> Floats:
        terms = sparse.csr_array(self._matrix)[self._found.rows]
        terms = sparse.diags_array(values * self._found.weights) @ terms
        meat: Floats = self._selected.clusters.overlap(terms).total(likeness)
        return meat

    def _refuse_too_few(self, label: str, whole: Check, rows: Indices) -> None:
        found, counted = self._found, self._found.weights > 0
        if missed := int((~whole.covered[self._selected.originals] & counted).sum()):
            raise InputError(
                f"{missed:,} of these posts lie outside the groups that were checked for {label}. "
                "Choose the posts that the sample was drawn from."
            )
        self._refuse_dependent(np.unique(rows), "checked posts")
        posts = np.bincount(found.rows, counted) @ (self._matrix != 0)
        for n, count in enumerate((self._matrix[rows] != 0).sum(axis=0)):
            if count < min(MIN_CHECKED, posts[n]):
                raise InputError(
                    f"Only {count} checked posts bear on {self._name(n)}, and {MIN_CHECKED} are "
                    "needed. Check a sample that is drawn within those groups, or leave them out."
                )

    def _refuse_dependent(self, rows: Indices, what: str) -> None:
        matrix = self._matrix[rows]
        steps = np.zeros(matrix.shape[1])
        steps[: len(rows)] = np.abs(np.diag(np.linalg.qr(matrix, mode="r")))
        if (dependent := steps <= 1e-8 * np.linalg.norm(matrix, axis=0)).any():
            raise InputError(
                f"Among the {what}, {self._name(int(dependent.argmax()))} is absent, constant or "
                "follows from the other columns, so its effect cannot be told. Leave it out."
            )

    def _name(self, column: int) -> str:
        term, level, _ = self._found.names[column]
        return f"{term} = {level}" if level else term


def _sandwich(fit: Fit, meat: Floats) -> Floats:
    return np.diag(fit.inverse @ meat @ fit.inverse)


def _unfit(label: str) -> InputError:
    return InputError(
        f"The regression of {label} has no solution: the label is too rare for so many columns, or "
        "a few posts have extreme numbers. Use fewer columns, or add :log to a column of counts."
    )

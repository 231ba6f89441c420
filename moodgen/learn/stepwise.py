"""Linear models that shed features: den Brinker's, and Beveridge and Knox's."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import chi2

from moodgen.core.arrays import FloatArray, IntArray
from moodgen.learn.base import Linear
from moodgen.learn.tuning import inner_folds

_TINY = 1e-10


class Step(NamedTuple):
    columns: IntArray
    slopes: FloatArray
    intercept: float
    rss: float
    """The weighted sum of squared residuals."""


def eliminations(
    rows: FloatArray,
    target: FloatArray,
    *,
    weights: FloatArray | None = None,
    by_slope: bool = False,
) -> Iterator[Step]:
    """The least-squares fit of every column, and then of one fewer each time, down to none.

    The column to go is the one whose loss adds least error or, `by_slope`, the one with the least
    standardised slope, as in recursive feature elimination. Each step updates one inverse.
    """
    weights = np.ones(len(rows)) if weights is None else weights
    centre, mean = (np.average(x, axis=0, weights=weights) for x in (rows, target))
    sd = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), np.inf)
    root = np.sqrt(weights)
    scores, offsets = (rows - centre) / sd * root[:, None], (target - mean) * root
    columns = np.arange(rows.shape[1])
    inverse = np.linalg.inv(scores.T @ scores + 1e-8 * len(rows) * np.eye(len(columns)))
    moments, total = scores.T @ offsets, float(offsets @ offsets)
    while True:
        slopes = inverse @ moments[columns]
        plain = slopes / sd[columns]
        rss = max(total - float(slopes @ moments[columns]), _TINY * (total or 1))
        yield Step(columns, plain, float(mean - centre[columns] @ plain), rss)
        if not columns.size:
            return
        worst = np.argmin(slopes**2 if by_slope else slopes**2 / inverse.diagonal())
        inverse = inverse - np.outer(inverse[worst], inverse[worst]) / inverse[worst, worst]
        inverse = np.delete(np.delete(inverse, worst, 0), worst, 1)
        columns = np.delete(columns, worst)


class _Sparse(Linear):
    """`coef_` is zero except for the features in `selected_`, which has the strongest first."""

    def _adopt(self, rows: FloatArray, offered: IntArray, step: Step) -> Self:
        columns = offered[step.columns]
        self.coef_ = np.zeros(rows.shape[1])
        self.coef_[columns], self.intercept_ = step.slopes, step.intercept
        self.selected_ = columns[np.argsort(-np.abs(step.slopes) * rows[:, columns].std(axis=0))]
        return self


class BackwardElimination(_Sparse):
    """Weighted regression on the features that leave the least variance per degree of freedom.

    After den Brinker, van Dinther and Skowronek (2012). Of features that correlate beyond
    `most_correlation`, the one closer to the target stays, and at most one is offered for every
    three rows. Rows are weighted by the target's density to the power −`emphasis`.
    """

    def __init__(self, most_correlation: float = 0.9, emphasis: float = 0.25) -> None:
        self.most_correlation = most_correlation
        self.emphasis = emphasis

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = self._numbers(X, y)
        offered = _distinct(rows, target, self.most_correlation, max(len(rows) // 3, 1))
        z = np.clip((target - target.mean()) / (target.std() or 1), -2.5, 2.5)
        weights = np.exp(self.emphasis * z**2 / 2)
        steps = eliminations(rows[:, offered], target, weights=weights / weights.mean())
        best = min(steps, key=lambda step: step.rss / max(len(rows) - len(step.columns) - 1, _TINY))
        return self._adopt(rows, offered, best)


class NestedAic(_Sparse):
    """Recursive feature elimination, and then the least AIC (Beveridge and Knox, 2018).

    Five inner folds choose how many features survive elimination. The survivors join nested
    models in order of rank, up to `most_features` and one for every ten rows. `aic_` holds
    n·ln(RSS/n) + 2k for each size from one up.
    """

    def __init__(self, most_features: int = 9) -> None:
        self.most_features = most_features

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, target = self._numbers(X, y)
        n_rows, n_features = rows.shape
        errors = np.zeros(n_features + 1)
        for train, test in inner_folds(n_rows, groups, 5):
            for step in eliminations(rows[train], target[train], by_slope=True):
                predicted = rows[np.ix_(test, step.columns)] @ step.slopes + step.intercept
                errors[len(step.columns)] += ((predicted - target[test]) ** 2).sum()
        largest = min(errors[1:].argmin() + 1, self.most_features, max(n_rows // 10, 1))
        nested = list(eliminations(rows, target, by_slope=True))[::-1][1 : largest + 1]
        self.aic_ = np.array(
            [n_rows * np.log(step.rss / n_rows) + 2 * (len(step.columns) + 1) for step in nested]
        )
        return self._adopt(rows, np.arange(n_features), nested[self.aic_.argmin()])


class FitTest(NamedTuple):
    chi2: float
    degrees: int
    low: float
    high: float
    """`low` and `high` bound the central 95% of χ² with these degrees of freedom."""
    verdict: str
    """One of "fits", "overfit" and "underfit": error that the raters' noise cannot explain."""


def fit_test(residuals: FloatArray, *, n_parameters: int, noise: float) -> FitTest:
    """den Brinker's χ² test. `noise` is the variance of a clip's mean rating."""
    degrees = len(residuals) - n_parameters
    value = float(residuals @ residuals / noise)
    low, high = map(float, chi2.ppf((0.025, 0.975), degrees))
    verdict = "overfit" if value < low else "underfit" if value > high else "fits"
    return FitTest(value, degrees, low, high, verdict)


def _distinct(rows: FloatArray, target: FloatArray, limit: float, most: int) -> IntArray:
    """Columns in order of correlation with the target, less those that repeat an earlier one."""
    centred = rows - rows.mean(axis=0)
    unit = centred / np.where(np.ptp(rows, axis=0) > 0, np.linalg.norm(centred, axis=0), np.inf)
    kept: list[int] = []
    for column in np.argsort(-np.abs(target @ unit), kind="stable"):
        if len(kept) < most and (np.abs(unit[:, column] @ unit[:, kept]) <= limit).all():
            kept.append(column)
    return np.array(kept)

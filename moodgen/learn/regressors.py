"""The regressors of Xia and Xu (2022) that scikit-learn lacks. All expect standardised features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.kernel_approximation import Nystroem

from moodgen.core.arrays import FloatArray
from moodgen.learn.base import Regressor, some_rows, spread
from moodgen.learn.stepwise import eliminations
from moodgen.learn.tuning import GroupedRidge, ridge_fits

_MOST_SEARCHED = 3000
_MOST_ROUNDS = 20


class Polynomial(Regressor):
    """Ridge regression on all products of up to `degree` features.

    A hundred features have 5,000 products, so they are represented by their kernel against up to
    `n_landmarks` rows.
    """

    def __init__(self, degree: int = 2, n_landmarks: int = 300, random_state: Any = None) -> None:
        self.degree = degree
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, target = self._numbers(X, y)
        self.basis_ = Nystroem(
            "poly",
            degree=self.degree,
            gamma=1 / spread(rows),
            coef0=1,
            n_components=min(self.n_landmarks, len(rows)),
            random_state=self.random_state,
        )
        self.read_out_ = GroupedRidge().fit(self.basis_.fit_transform(rows), target, groups)
        return self

    def predict(self, X: ArrayLike) -> FloatArray:
        rows = self._rows(X)
        return self.read_out_.predict(self.basis_.transform(rows))


class RbfNetwork(Regressor):
    """Gaussians on k-means centres, as wide as the data, with a ridge read-out."""

    def __init__(self, n_centres: int = 150, random_state: Any = None) -> None:
        self.n_centres = n_centres
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, target = self._numbers(X, y)
        self.centres_ = _centres(rows, min(self.n_centres, len(rows) // 2), self.random_state)
        self.variance_ = spread(rows)
        self.read_out_ = GroupedRidge().fit(self._activations(rows), target, groups)
        return self

    def predict(self, X: ArrayLike) -> FloatArray:
        activations = self._activations(self._rows(X))
        return self.read_out_.predict(activations)

    def _activations(self, rows: FloatArray) -> FloatArray:
        return np.asarray(np.exp(-cdist(rows, self.centres_, "sqeuclidean") / (2 * self.variance_)))


class Mars(Regressor):
    """Additive multivariate adaptive regression splines (Friedman, 1991), with quantile knots.

    Pairs of hinges max(0, ±(x − knot)) are added greedily. Single hinges are then pruned by
    generalised cross-validation, in which each costs 1 + `penalty` parameters.
    """

    def __init__(self, most_pairs: int = 10, n_knots: int = 5, penalty: float = 2.0) -> None:
        self.most_pairs = most_pairs
        self.n_knots = n_knots
        self.penalty = penalty

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = self._numbers(X, y)
        some = some_rows(len(rows), _MOST_SEARCHED, 0)
        knots = np.quantile(rows, np.linspace(0, 1, self.n_knots + 2)[1:-1], axis=0).ravel()
        features = np.tile(np.arange(rows.shape[1]), self.n_knots)
        pairs = _best_pairs(rows[some][:, features] - knots, target[some], self.most_pairs)
        features, knots = np.repeat(features[pairs], 2), np.repeat(knots[pairs], 2)
        signs = np.tile([1.0, -1.0], len(pairs))

        def cost(n_hinges: int) -> float:
            return max(1 - (1 + n_hinges * (1 + self.penalty)) / len(rows), 1e-6) ** -2

        steps = eliminations(np.maximum(signs * (rows[:, features] - knots), 0), target)
        best = min(steps, key=lambda step: step.rss * cost(len(step.columns)))
        kept = best.columns
        self.features_, self.knots_, self.signs_ = features[kept], knots[kept], signs[kept]
        self.coef_, self.intercept_ = best.slopes, best.intercept
        return self

    def predict(self, X: ArrayLike) -> FloatArray:
        offsets = self._rows(X)[:, self.features_] - self.knots_
        return np.asarray(np.maximum(self.signs_ * offsets, 0) @ self.coef_ + self.intercept_)


class KPlane(Regressor):
    """Alternately fit `n_planes` ridge models, and give each row to the one that suits it best.

    A new row goes to the nearest centroid. So that this finds the right plane, a row's cost
    includes its distance from the centroid, weighted by `locality` (Manwani and Sastry, 2015).
    """

    def __init__(self, n_planes: int = 2, locality: float = 10.0, random_state: Any = None) -> None:
        self.n_planes = n_planes
        self.locality = locality
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        rows, target = self._numbers(X, y)
        owners = cdist(rows, _centres(rows, self.n_planes, self.random_state)).argmin(axis=1)
        largest = owners == np.bincount(owners).argmax()
        among = np.flatnonzero(largest | (largest.sum() < 2))
        related = None if groups is None else np.asarray(groups)[among]
        alpha = np.array([GroupedRidge().fit(rows[among], target[among], related).alpha_])
        for _ in range(_MOST_ROUNDS):
            members = [owners == plane for plane in np.unique(owners)]
            fits = [ridge_fits(rows[each], target[each], alpha) for each in members]
            self.coef_, self.intercept_ = map(np.hstack, zip(*fits, strict=True))
            self.centres_ = np.array([rows[each].mean(axis=0) for each in members])
            misses = (rows @ self.coef_ + self.intercept_ - target[:, None]) ** 2
            distances = cdist(rows, self.centres_, "sqeuclidean") / spread(rows)
            best = (misses / (target.var() or 1) + self.locality * distances).argmin(axis=1)
            if (best == owners).all():
                break
            owners = best
        return self

    def predict(self, X: ArrayLike) -> FloatArray:
        rows = self._rows(X)
        planes = cdist(rows, self.centres_).argmin(axis=1)
        return np.asarray((rows * self.coef_.T[planes]).sum(axis=1) + self.intercept_[planes])


def _centres(rows: FloatArray, most: int, random_state: Any) -> FloatArray:
    n_centres = min(most, len(np.unique(rows, axis=0)))
    return np.asarray(KMeans(n_centres, random_state=random_state).fit(rows).cluster_centers_)


def _best_pairs(offsets: FloatArray, target: FloatArray, most: int) -> list[int]:
    """Greedily choose the columns of `offsets` whose two hinges most reduce the squared error."""
    hinges = np.stack([np.maximum(offsets.T, 0), np.maximum(-offsets.T, 0)], axis=1)
    hinges -= hinges.mean(axis=2, keepdims=True)
    # What is left of a hinge once it is explained is rounding error, and must gain nothing.
    floor = (1e-9 * (hinges**2).sum(axis=(1, 2)) + 1e-300)[:, None, None] * np.eye(2)
    residual, chosen = target - target.mean(), []
    for _ in range(most):
        moments = (hinges @ residual)[..., None]
        grams = hinges @ hinges.transpose(0, 2, 1) + floor
        gains = (moments * np.linalg.solve(grams, moments)).sum(axis=(1, 2))
        if gains.max() <= 1e-3 * len(target) * target.var():
            break
        chosen.append(int(gains.argmax()))
        pair = hinges[chosen[-1]].copy()
        dual = np.linalg.solve(grams[chosen[-1]], pair)
        flat = hinges.reshape(-1, len(target))
        hinges = (flat - flat @ dual.T @ pair).reshape(hinges.shape)
        residual = residual - residual @ dual.T @ pair
    return chosen

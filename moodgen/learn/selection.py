"""Three ways to choose features. Each keeps at least one, so that a pipeline always fits."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.stats import binom, rankdata
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from moodgen.core.arrays import BoolArray, FloatArray
from moodgen.learn.base import Estimator, some_rows

_MOST_ANCHORS, _MOST_NEIGHBOURS = 600, 5000
_MOST_ROWS_PER_TREE = 1000


class _Selector(SelectorMixin, Estimator):  # type: ignore[misc]
    """`scores_` rates each feature, and `support_` marks those that are kept."""

    def _keep(self, scores: FloatArray, is_kept: BoolArray) -> Self:
        self.scores_, self.support_ = scores, is_kept
        self.support_[scores.argmax()] = True
        return self

    def _get_support_mask(self) -> BoolArray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


class AllRelevant(_Selector):
    """Boruta (Kursa and Rudnicki, 2010), for a continuous target.

    In each round a forest sees the features beside shuffled copies of them, and a feature scores
    a hit if it matters more than the best copy. Features with significantly more hits than a coin
    would give are kept; those with significantly fewer leave early. `scores_` is the share of hits.
    """

    def __init__(
        self, n_rounds: int = 12, n_trees: int = 30, alpha: float = 0.05, random_state: Any = None
    ) -> None:
        self.n_rounds = n_rounds
        self.n_trees = n_trees
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, target = self._fitting(X, y, y_numeric=True)
        rng = check_random_state(self.random_state)
        forest = RandomForestRegressor(
            self.n_trees,
            max_depth=5,
            max_features="sqrt",
            max_samples=min(len(rows), _MOST_ROWS_PER_TREE),
            random_state=rng,
        )
        hits, playing = np.zeros(rows.shape[1]), np.arange(rows.shape[1])
        for done in range(1, self.n_rounds + 1):
            # Copies of every feature stay: with fewer, the bar would fall for lucky survivors.
            copies = np.take_along_axis(rows, rng.random_sample(rows.shape).argsort(axis=0), 0)
            importance = forest.fit(np.c_[rows[:, playing], copies], target).feature_importances_
            hits[playing] += importance[: len(playing)] > importance[len(playing) :].max()
            playing = playing[binom.cdf(hits[playing], done, 0.5) >= self.alpha]
            if not playing.size:
                break
        return self._keep(hits / self.n_rounds, binom.sf(hits - 1, self.n_rounds, 0.5) < self.alpha)


class InformationGain(_Selector):
    """Keep the features that tell most about the class.

    `scores_` is H(class) − H(class | feature) in bits, with the feature cut into bins of equal
    size. Fourteen features survived in the Bollywood system.
    """

    def __init__(self, n_features: int = 14, n_bins: int = 5) -> None:
        self.n_features = n_features
        self.n_bins = n_bins

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._fitting(X, y)
        bins = (rankdata(rows, "min", axis=0) - 1) * self.n_bins // len(rows)
        in_bin = bins[..., None] == np.arange(self.n_bins)
        joint = np.stack([in_bin[labels == label].sum(axis=0) for label in np.unique(labels)], -1)
        joint = joint / len(rows)
        apart = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
        ratios = np.divide(joint, apart, out=np.ones_like(joint), where=joint > 0)
        gains = (joint * np.log2(ratios)).sum(axis=(1, 2))
        return self._keep(gains, rankdata(-gains, "ordinal") <= self.n_features)


class Relief(_Selector):
    """Keep features that differ between neighbours when, and only when, their targets do.

    This is RReliefF for a continuous target, and ReliefF if `classes` is true (Robnik-Šikonja and
    Kononenko, 2003). `scores_` holds the weights, and those over `threshold` are kept.
    """

    def __init__(
        self,
        classes: bool = False,
        threshold: float = 0.0,
        n_neighbours: int = 10,
        random_state: Any = None,
    ) -> None:
        self.classes = classes
        self.threshold = threshold
        self.n_neighbours = n_neighbours
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of one group, such as a song's segments, are not each other's neighbours."""
        rows, target = self._fitting(X, y, y_numeric=not self.classes)
        some = some_rows(len(rows), _MOST_NEIGHBOURS, self.random_state)
        rows, target = _unit_range(rows[some]), target[some]
        family = some if groups is None else np.asarray(groups)[some]
        anchors = some_rows(len(rows), _MOST_ANCHORS, self.random_state)
        distances = cdist(rows[anchors], rows, "cityblock")
        distances[family[anchors, None] == family] = np.inf

        def nearest(among: BoolArray) -> tuple[Any, FloatArray, FloatArray]:
            """Each anchor's neighbours, their shares of one vote, and their gaps to it."""
            columns = np.flatnonzero(among)
            near = columns[distances[:, columns].argsort(axis=1)[:, : self.n_neighbours]]
            counts = np.isfinite(np.take_along_axis(distances, near, 1))
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            return near, shares, np.abs(rows[near] - rows[anchors, None])

        weights = np.zeros(rows.shape[1])
        if self.classes:
            _, places, sizes = np.unique(target, return_inverse=True, return_counts=True)
            others = np.maximum(len(rows) - sizes[places[anchors]], 1)
            for place, size in enumerate(sizes):
                _, shares, gaps = nearest(places == place)
                signs = np.where(places[anchors] == place, -1, size / others)
                weights += np.einsum("a,an,anf->f", signs, shares, gaps) / len(anchors)
        else:
            near, shares, gaps = nearest(np.ones(len(rows), dtype=bool))
            target = _unit_range(target)
            differing = shares * np.abs(target[near] - target[anchors, None])
            for sign, part in ((1, differing), (-1, shares - differing)):
                weights += sign * np.einsum("an,anf->f", part, gaps) / (part.sum() or 1)
        return self._keep(weights, weights > self.threshold)


def _unit_range(values: FloatArray) -> FloatArray:
    span = np.ptp(values, axis=0)
    return np.asarray((values - values.min(axis=0)) / np.where(span > 0, span, 1))

"""The papers' classifiers that scikit-learn lacks."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier

from moodgen.core.arrays import FloatArray
from moodgen.learn.base import AnyEstimator, Classifier, SoftClassifier, spread

_TINY = 1e-12


class MoodEllipses(Classifier):
    """An ellipse for each class, from the mean and covariance of its points.

    Its outline lies at Mahalanobis distance 1 (den Brinker, van Dinther and Skowronek, 2012). A
    point is named by the least such distance.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, places = self._classes(X, y)
        members = [rows[places == place] for place in range(len(self.classes_))]
        self.means_ = np.array([each.mean(axis=0) for each in members])
        floor = 1e-6 * spread(rows) * np.eye(rows.shape[1])
        self.covariances_ = np.array(
            [np.cov(each.T, ddof=min(len(each) - 1, 1)) + floor for each in members]
        )
        return self

    def distances(self, X: ArrayLike) -> FloatArray:
        """(rows, classes)"""
        offsets = self._rows(X)[:, None] - self.means_
        squares = np.einsum("rci,cij,rcj->rc", offsets, np.linalg.inv(self.covariances_), offsets)
        return np.asarray(np.sqrt(squares))

    def predict(self, X: ArrayLike) -> Any:
        nearest = self.distances(X).argmin(axis=1)
        return self.classes_[nearest]


class ClusteredForest(SoftClassifier):
    """A random forest whose class probabilities are grouped by k-means: the Bollywood system.

    Each cluster starts at certainty of one class, and keeps that name. It is fitted to out-of-bag
    probabilities, which are as unsure as those of new songs. `predict_proba` gives the fuzzy
    membership of each cluster, which falls with the squared distance.
    """

    def __init__(self, n_trees: int = 100, random_state: Any = None) -> None:
        self.n_trees = n_trees
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, places = self._classes(X, y)
        forest = RandomForestClassifier(
            self.n_trees, oob_score=True, random_state=self.random_state
        )
        chances = forest.fit(rows, places).oob_decision_function_
        corners = np.eye(len(self.classes_))
        # The corners join in, so that a class that the forest never favours keeps its cluster.
        clusters = KMeans(len(corners), init=corners, n_init=1).fit(np.r_[chances, corners])
        self.forest_, self.centres_ = forest, clusters.cluster_centers_
        return self

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        rows = self._rows(X)
        distances = cdist(self.forest_.predict_proba(rows), self.centres_, "sqeuclidean")
        nearness = 1 / (distances + _TINY)
        return np.asarray(nearness / nearness.sum(axis=1, keepdims=True))


class FuzzyNeighbours(SoftClassifier):
    """k-NN with Gaussian weights, whose width is the mean distance to the neighbours."""

    def __init__(self, n_neighbours: int = 8) -> None:
        self.n_neighbours = n_neighbours

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, self.places_ = self._classes(X, y)
        n_neighbours = min(self.n_neighbours, len(rows))
        self.index_ = NearestNeighbors(n_neighbors=n_neighbours, algorithm="brute").fit(rows)
        return self

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        rows = self._rows(X)
        distances, near = self.index_.kneighbors(rows)
        widths = distances.mean(axis=1, keepdims=True) + _TINY
        weights = softmax(-((distances / widths) ** 2) / 2, axis=1)
        votes = np.eye(len(self.classes_))[self.places_[near]]
        return np.asarray(np.einsum("rn,rnc->rc", weights, votes))


class FuzzyNetwork(SoftClassifier):
    """Each feature's Gaussian memberships of "low", "middling" and "high", fed to a network."""

    def __init__(self, n_hidden: int = 16, alpha: float = 3.0, random_state: Any = None) -> None:
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, places = self._classes(X, y)
        self.mean_ = rows.mean(axis=0)
        self.sd_ = np.where(np.ptp(rows, axis=0) > 0, rows.std(axis=0), 1)
        self.network_ = MLPClassifier(
            (self.n_hidden,),
            activation="tanh",
            solver="lbfgs",
            alpha=self.alpha,
            max_iter=60,
            random_state=self.random_state,
        ).fit(self._memberships(rows), places)
        return self

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        memberships = self._memberships(self._rows(X))
        return np.asarray(self.network_.predict_proba(memberships)[:, : len(self.classes_)])

    def _memberships(self, rows: FloatArray) -> FloatArray:
        z = (rows - self.mean_) / self.sd_
        memberships = softmax(-((z[..., None] - np.array([-1, 0, 1])) ** 2) / 2, axis=2)
        return np.asarray(memberships.reshape(len(rows), -1) - 1 / 3)


class MedianVote(Classifier):
    """The lower median of several classifiers' labels, in sorted order (Xia and Xu, 2022).

    A median takes the first class to be far from the last, but quadrants 1 and 4 are neighbours.
    If `circular`, the result is the label nearest to all votes around the circle.
    """

    def __init__(self, estimators: Sequence[AnyEstimator], circular: bool = False) -> None:
        self.estimators = estimators
        self.circular = circular

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, places = self._classes(X, y)
        self.estimators_ = [clone(each).fit(rows, places) for each in self.estimators]
        return self

    def predict(self, X: ArrayLike) -> Any:
        rows = self._rows(X)
        votes = np.array([each.predict(rows) for each in self.estimators_])
        steps = np.abs(votes[..., None] - np.arange(len(self.classes_)))
        if not self.circular:
            return self.classes_[steps.sum(axis=0).argmin(axis=1)]
        around = np.minimum(steps, len(self.classes_) - steps).sum(axis=0)
        # A tie goes to the label with more votes of its own.
        return self.classes_[(around - (steps == 0).mean(axis=0) / 2).argmin(axis=1)]

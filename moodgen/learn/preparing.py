"""Putting features and ratings on even scales."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import validate_data

from moodgen.core.arrays import FloatArray
from moodgen.learn.base import Transformer

_REACH = 6 / 7


class BoundedScaler(OneToOneFeatureMixin, Transformer):  # type: ignore[misc]
    """Standard scores that level off at ±`bound`, so that no input gives a wild prediction.

    NaN becomes 0, the mean. So does any value of a feature that was constant in fitting.
    """

    def __init__(self, bound: float = 3.0) -> None:
        self.bound = bound

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        rows = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        known = np.ma.masked_invalid(rows)
        self.mean_ = np.array(known.mean(axis=0).filled(0))
        sd = known.std(axis=0).filled(0)
        varies = sd > 1e-12 * np.abs(self.mean_)
        self.gain_ = varies / np.where(varies, sd, 1)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        scores = (self._rows(X, ensure_all_finite="allow-nan") - self.mean_) * self.gain_
        return np.asarray(self.bound * np.tanh(np.nan_to_num(scores) / self.bound))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class RatingTransform(OneToOneFeatureMixin, Transformer):  # type: ignore[misc]
    """Stretch the ends of a rating scale, where listeners' answers pile up.

    On a scale of 0–6, z = 2(r − 3)/7 and ρ = log₁₀((1 + z)/(1 − z)), so the ends become ∓1.114
    (den Brinker, van Dinther and Skowronek, 2012). Another scale is first mapped onto that one,
    and values beyond its ends count as the ends.
    """

    def __init__(self, low: float = 0.0, high: float = 6.0) -> None:
        self.low = low
        self.high = high

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        validate_data(self, X)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        z = np.interp(self._rows(X), (self.low, self.high), (-_REACH, _REACH))
        return np.asarray(np.log10((1 + z) / (1 - z)))

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        z = np.tanh(np.asarray(X) * np.log(10) / 2)
        return np.asarray(np.interp(z, (-_REACH, _REACH), (self.low, self.high)))

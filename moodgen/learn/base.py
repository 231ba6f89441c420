"""What moodgen's scikit-learn estimators have in common."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from moodgen.core.arrays import FloatArray, IntArray

AnyEstimator: TypeAlias = Any
"""scikit-learn ships no types."""


class Estimator(BaseEstimator):  # type: ignore[misc]
    def _fitting(self, X: ArrayLike, y: ArrayLike, **rules: Any) -> tuple[FloatArray, Any]:
        rows, targets = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2, **rules)
        return rows, targets

    def _rows(self, X: ArrayLike, **rules: Any) -> FloatArray:
        """Rows like those that were fitted."""
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False, **rules))


class Transformer(TransformerMixin, Estimator):  # type: ignore[misc]
    pass


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    def _numbers(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, FloatArray]:
        rows, target = self._fitting(X, y, y_numeric=True)
        return rows, target.astype(np.float64)


class Linear(Regressor):
    coef_: FloatArray
    intercept_: float

    def predict(self, X: ArrayLike) -> FloatArray:
        return np.asarray(self._rows(X) @ self.coef_ + self.intercept_)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    def _classes(self, X: ArrayLike, y: ArrayLike) -> tuple[FloatArray, IntArray]:
        """The rows, and each one's place in `classes_`, which this sets."""
        rows, labels = self._fitting(X, y)
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        return rows, places


class SoftClassifier(Classifier):
    """Predicts the class that its `predict_proba` favours."""

    def predict(self, X: ArrayLike) -> Any:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def spread(rows: FloatArray) -> float:
    """The mean squared distance from the centre, or 1 if all rows are the same."""
    return float(rows.var(axis=0).sum()) or 1.0


def some_rows(n_rows: int, most: int, random_state: Any) -> IntArray:
    """Every row's number, or a sample of them where a step would otherwise be quadratic."""
    return np.sort(check_random_state(random_state).permutation(n_rows)[:most])

"""How well predictions agree with ratings."""

import numpy as np

from moodgen.core.arrays import BoolArray, FloatArray


def correlations(predicted: FloatArray, rated: FloatArray) -> FloatArray:
    """Pearson's r of each column."""
    pairs = zip(predicted.T, rated.T, strict=True)
    return np.array([np.corrcoef(*pair)[0, 1] for pair in pairs])


def rms_errors(predicted: FloatArray, rated: FloatArray) -> FloatArray:
    """The root mean square error of each column."""
    return np.asarray(np.sqrt(np.mean((predicted - rated) ** 2, axis=0)))


def auc(predicted: FloatArray, is_high: BoolArray) -> float:
    """The chance that a high row is predicted above a low one."""
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(is_high, predicted))

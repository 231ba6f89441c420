"""Every estimator passes scikit-learn's own checks."""

import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

from moodgen.learn import classifiers, preparing, regressors, selection, stepwise, tuning

ESTIMATORS = [
    preparing.RankScaler(),
    preparing.RatingTransform(),
    selection.AllRelevant(n_rounds=2, n_trees=1),
    selection.InformationGain(),
    selection.Relief(),
    selection.Relief(classes=True),
    stepwise.BackwardElimination(),
    stepwise.NestedAic(),
    tuning.GroupedRidge(),
    tuning.TunedSvr(costs=(1.0,), widths=(3.0,)),
    tuning.GroupedLasso(),
    tuning.Blend([Ridge(), Ridge()], in_turn=True),
    tuning.PerAxis(Ridge()),
    regressors.Polynomial(),
    regressors.RbfNetwork(n_centres=30),
    regressors.Mars(),
    regressors.KPlane(),
    classifiers.MoodEllipses(),
    classifiers.ClusteredForest(n_trees=5),
    classifiers.FuzzyNeighbours(),
    classifiers.FuzzyNetwork(n_hidden=3),
    classifiers.MedianVote([GaussianNB(), KNeighborsClassifier(1)]),
    classifiers.MedianVote([GaussianNB(), KNeighborsClassifier(1)], circular=True),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}

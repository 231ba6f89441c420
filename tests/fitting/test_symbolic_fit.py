from pathlib import Path

import numpy as np
import pytest

from moodgen.analysis.builtin import built_in_model


@pytest.fixture(autouse=True)
def _checkout_is_importable(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])


def test_the_feature_page_is_current():
    from fitting.feature_page import PATH, page

    assert PATH.read_text(encoding="utf-8") == page(), "run `python -m fitting.feature_page`"


def test_the_shipped_model_has_the_signs_that_were_allowed():
    from fitting.symbolic import SIGNS

    model = built_in_model("symbolic")
    for name, curves in zip(model.features, model.effects, strict=True):
        for sign, heights in zip(SIGNS[name], curves, strict=True):
            assert set(np.sign(np.diff(heights))) <= {0, sign}, name


def test_fitting_finds_a_planted_effect_and_never_sees_other_pieces():
    from fitting.symbolic import FEATURES, fit
    from fitting.symbolic_data import Rated, Vgmidi

    rng = np.random.default_rng(0)
    rows = rng.uniform(1, 2, (160, len(FEATURES)))
    planted = rows[:, [FEATURES.index("major_triads"), FEATURES.index("rapid_time")]] - 1.5
    moods = planted + rng.normal(0, 0.1, planted.shape)
    moods[120:] = np.nan
    rated = Rated(rows, moods, np.arange(160), np.full(160, 60.0))
    copies = np.stack([rows] * 4, axis=1)
    copies[120:, 1:] = rng.uniform(1, 2, copies[120:, 1:].shape)
    corpus = Vgmidi(rated, rated, rated, [str(n // 4) for n in range(160)], copies)
    model = fit(corpus, np.arange(120), np.zeros((len(FEATURES), 2)))
    predicted = model.predict(rows[120:, [FEATURES.index(name) for name in model.features]]).mean
    assert np.abs(predicted - planted[120:]).mean() < 0.08
    assert model.error == pytest.approx([0.11, 0.11], abs=0.03)


def test_of_two_equal_features_fitting_prefers_the_one_that_doubling_leaves_alone():
    from fitting.symbolic import FEATURES, fit
    from fitting.symbolic_data import Rated, Vgmidi

    rng = np.random.default_rng(0)
    steady, shaky = FEATURES.index("major_triads"), FEATURES.index("mean_pitch")
    rows = rng.uniform(1, 2, (120, len(FEATURES)))
    rows[:, shaky] = rows[:, steady]
    copies = np.stack([rows] * 4, axis=1)
    copies[:, 1, shaky] += 0.3
    moods = rows[:, [steady, FEATURES.index("rapid_time")]] - 1.5
    rated = Rated(rows, moods, np.arange(120), np.full(120, 60.0))
    corpus = Vgmidi(rated, rated, rated, [str(n // 4) for n in range(120)], copies)
    model = fit(corpus, np.arange(120), np.zeros((len(FEATURES), 2)))
    sizes = dict(zip(model.features, np.ptp(model.effects, axis=2)[:, 0], strict=True))
    assert sizes["major_triads"] > 10 * sizes["mean_pitch"]

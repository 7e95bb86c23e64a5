"""The scorers, alone and in scikit-learn and LightGBM."""

import pytest

import fastlift
from tests.helpers import pooled


@pytest.mark.parametrize("at", ["10%", 0.37, "25rows"])
def test_the_scorers_equal_a_run(rows, at):
    label = rows["label"].to_numpy()
    score = rows["score"].round(1).to_numpy()
    weight = rows["id"].to_numpy() % 3 + 1.0
    summary = pooled(fastlift.run(label=label, score=score, weight=weight, at=at))
    assert fastlift.gain_score(label, score, at=at, sample_weight=weight) == pytest.approx(summary["gain_at"])
    assert fastlift.lift_score(label, score, at=at, sample_weight=weight) == pytest.approx(summary["lift_at"])


def test_lift_score_in_scikit_learn_and_lightgbm(rows):
    from lightgbm import LGBMClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import make_scorer

    features = rows.select("score").to_numpy()
    label = rows["label"].to_numpy()
    scorer = make_scorer(fastlift.lift_score, response_method="predict_proba", at="20%")
    lift = scorer(LogisticRegression().fit(features, label), features, label)
    assert lift == pytest.approx(pooled(fastlift.run(rows, at="20%"))["lift_at"])

    def metric(y_true, y_score):
        return "lift", fastlift.lift_score(y_true, y_score), True

    model = LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)
    model.fit(features, label, eval_set=[(features, label)], eval_metric=metric)
    (history,) = model.evals_result_.values()
    assert history["lift"][-1] == pytest.approx(fastlift.lift_score(label, model.predict_proba(features)))

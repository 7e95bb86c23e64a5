"""A result's metrics, in MLflow."""

import math

import numpy as np

from tests.helpers import pooled
from tests.results import result_of


def test_metrics_go_into_mlflow(in_tmp, monkeypatch):
    for name in ("MLFLOW_DISABLE_TELEMETRY", "DO_NOT_TRACK", "MLFLOW_ALLOW_FILE_STORE"):
        monkeypatch.setenv(name, "true")
    from mlflow import MlflowClient

    client = MlflowClient((in_tmp / "store").as_uri())
    experiment = client.create_experiment("lift")
    for shape in ("hostile picked", "models", "classes", "check", "two rows"):
        metrics = result_of(shape).metrics()
        run = client.create_run(experiment).info.run_id
        assert all(map(math.isfinite, metrics.values()))
        for key, number in metrics.items():
            client.log_metric(run, key, number)
        assert client.get_run(run).data.metrics == metrics
    assert np.isclose(result_of("pooled").metrics()["lift_at"], pooled(result_of("pooled"))["lift_at"])

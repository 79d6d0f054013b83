"""A quantity, judged by squared error."""

from glassgap.tasks import metrics as measures
from glassgap.tasks.families import Gaussian
from glassgap.tasks.metrics import Metric
from glassgap.tasks.task import DiagnosisKind, Task


class Regression(Task):
    name = description = "regression"
    family = Gaussian()
    metrics = (measures.EXPLAINED_VARIANCE, measures.R2, measures.RMSE, measures.MAE)
    headline_metrics = ("r2", "rmse", "mae")
    everyday_measure = measures.MAE
    score_floor = -1.0

    def default_metric(self, shifted: bool = False) -> Metric:
        # Explained variance forgives a constant bias, which is just what new groups or periods bring.
        return measures.R2 if shifted else measures.EXPLAINED_VARIANCE

    def diagnosis(self) -> DiagnosisKind:
        from glassgap.tasks.diagnostics.residuals import Residuals

        return Residuals


REGRESSION = Regression()

"""Estimators that misbehave, as a user's own might."""

import os
import signal
import time
from pathlib import Path

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB


class Troublemaker(ClassifierMixin, BaseEstimator):
    def __init__(self, trouble, folder=None):
        self.trouble = trouble
        self.folder = folder

    def fit(self, X, y):
        if self.folder:
            (Path(self.folder) / f"{os.getpid()} {os.getppid()}").touch()
        if self.trouble == "hangs":
            time.sleep(600)
        if self.trouble == "dawdles":
            time.sleep(0.3)
        if self.trouble == "crashes":
            os.kill(os.getpid(), signal.SIGSEGV)
        if self.trouble == "dies once" and len(list(Path(self.folder).iterdir())) == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if self.trouble == "swells":
            self.ballast_ = b"x" * 700_000_000
            time.sleep(600)
        if self.trouble == "raises":
            raise ValueError("no such luck")
        print("noise on standard output")
        self.fitted_ = GaussianNB().fit(X, y)
        return self

    def predict_proba(self, X):
        return self.fitted_.predict_proba(X)

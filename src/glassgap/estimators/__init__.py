"""The public scikit-learn estimators: a formula that can be fitted and saved."""

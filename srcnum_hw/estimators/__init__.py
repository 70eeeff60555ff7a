"""Estimators of the number of sources from descending eigenvalues."""

NAMES = ("ecnet", "ernet", "aic", "mdl")

"""Estimators that know no music."""

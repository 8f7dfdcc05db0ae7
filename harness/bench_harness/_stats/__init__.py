"""Intervals, significance tests and averages over runs."""

"""Plumbing that knows nothing of tasks or models."""

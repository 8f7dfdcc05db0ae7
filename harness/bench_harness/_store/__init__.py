"""Runs and cached answers on disk."""

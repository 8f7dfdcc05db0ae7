"""Baselines that need no language model of their own."""

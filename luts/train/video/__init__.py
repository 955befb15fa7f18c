"""Trains the models of `source=auto` on encoded footage. See docs/training.md."""

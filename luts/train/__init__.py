"""Trains and exports the filters' models; see docs/training.md."""

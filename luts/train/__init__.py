"""Trains and exports the models of the lutsr and srcnn filters; see docs/models.md."""

"""Learned models. Importable with no queue and no database installed."""

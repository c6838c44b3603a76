"""Scoring a pipeline on labelled posts."""

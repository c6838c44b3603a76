"""Recipes that turn labelled posts into a pipeline folder."""

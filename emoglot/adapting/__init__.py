"""Fitting a pipeline's decisions to a user's labelled posts, without torch."""

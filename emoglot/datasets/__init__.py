"""Labelled posts: users' files and the public corpora."""

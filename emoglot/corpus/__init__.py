"""Reading posts from the files that collection tools write."""

from emoglot.corpus.cleaning import clean_text
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.reader import Reader
from emoglot.corpus.summary import Summary

__all__ = ["ReadOptions", "Reader", "Summary", "clean_text"]

"""Translation: from a post to the same post in the classifier's language."""

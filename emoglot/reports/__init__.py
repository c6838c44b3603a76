"""The HTML report: a corpus's emotion shares, their uncertainty and the model's quality."""

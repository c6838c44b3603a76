"""Made-up labelled corpora whose true labels are known."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from emoglot.posts import Labelled, Post
from emoglot.statistics.labelled_corpus import LabelledCorpus
from emoglot.statistics.sheets import sheet_of

LABELS = ("anger", "fear", "joy")
START = datetime(2026, 3, 2, tzinfo=UTC)  # a Monday


def table_of(truth, scores=None, *, texts=None, ids=None, authors=None, times=None, **columns):
    """`truth` and `scores` have a row a post and a column a label. A score over 0.5 is a yes."""
    scores, count = np.asarray(truth if scores is None else scores, float), len(truth)
    texts = [f"post {'abcdefg'[n % 7]} {n}" for n in range(count)] if texts is None else texts
    columns = {"text": texts, "author": [None] * count if authors is None else authors} | columns
    cells = {name: pl.Series(list(own)).cast(pl.String) for name, own in columns.items()}
    frame = pl.DataFrame(
        {
            "position": range(count),
            "id_key": range(count) if ids is None else ids,
            "text_key": cells["text"].hash(),
            "author_key": cells["author"].hash(1).set(cells["author"].is_null(), None),
            "retweet": cells["text"].str.starts_with("RT @"),
            "translated": False,
            "status": "ok",
            "language": cells.pop("language", "en"),
            "created_at": pl.Series(times or [None] * count, dtype=pl.Datetime("us", "UTC")),
            **{f"has_{n}": own > 0.5 for n, own in enumerate(scores.T)},
            **{f"score_{n}": own for n, own in enumerate(scores.T)},
        }
    )

    def rows(positions):
        return [Labelled(Post(f"p{n}", texts[n]), "ok") for n in positions]

    labels = LABELS[: scores.shape[1]]
    return LabelledCorpus(frame, labels, {}, tuple(cells), cells.get, rows, lambda: iter(()))


def biased(rng, count=3000, **columns):
    """Three events. The model finds too much anger in the calmest, and fear is rare."""
    event = rng.choice(3, count, p=[0.6, 0.3, 0.1])
    shares = np.array([[0.15, 0.04, 0.4], [0.3, 0.04, 0.3], [0.45, 0.04, 0.2]])[event]
    truth = rng.random((count, 3)) < shares
    logits = 3 * truth - 2.5 + rng.normal(0, 1.2, truth.shape) + np.outer(event == 0, [2, 0, 0])
    times = [START + timedelta(days) for days in 28 * rng.random(count)]
    events = np.array(["a", "b", "c"])[event]
    return table_of(truth, 1 / (1 + np.exp(-logits)), times=times, event=events, **columns), truth


def coded(sample, truth, coder="Ada", rows=slice(None), labels=LABELS):
    marks = {
        post.position: {k: bool(truth[post.position - 1, LABELS.index(k)]) for k in labels}
        for post in sample.posts[rows]
    }
    return sheet_of(sample, coder, marks)

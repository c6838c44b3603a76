"""Keeping a check independent of the pipeline that it checks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emoglot.datasets.cross_fitting import cross_fitted, refuse_training_posts
from emoglot.statistics.labelled_corpus import LabelledCorpus
from emoglot.statistics.sheets import Sheet


def as_if_unseen(table: LabelledCorpus, sheets: Sequence[Sheet]) -> tuple[LabelledCorpus, int]:
    """Give cross-fitted results to the checked posts that adapted the pipeline, and count them.

    Sheets that could not check the pipeline even so are refused.
    """
    frame, changed = table.frame, set()
    for sheet in sheets:
        rows = [row for row, labelled in zip(sheet.rows, sheet.labelled, strict=True) if labelled]
        texts = [row.text for row in rows]
        refuse_training_posts(table.provenance, texts, sheet.name)
        marks = {label: own[sheet.labelled] for label, own in sheet.marks.items()}
        found = cross_fitted(table.provenance, texts, marks, sheet.name)
        indices = np.searchsorted(table.positions, [rows[row].position for row in found.rows])
        positions = table.positions[table.originals[indices]]
        changed.update(positions.tolist())
        for kind, values in ("score", found.scores), ("has", found.present):
            frame = frame.with_columns(
                frame[column].clone().scatter(positions, own)
                for label, own in values.items()
                if len(own) and (column := table.column_of(kind, label)) in frame
            )
    return replace(table, frame=frame) if changed else table, len(changed)

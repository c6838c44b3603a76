"""The first posts of files, and the columns that a user may choose among."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

import msgspec

from emoglot.corpus.cleaning import clean_text
from emoglot.corpus.inputs import Input
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import NoHeaderError
from emoglot.corpus.reader import Reader
from emoglot.errors import InputError
from emoglot.records import Preview, StoredPost

POSTS = 6
_MAX_COLUMNS = 1_000
_EXAMPLE_CHARS = 60


def preview(inputs: Sequence[Input], options: ReadOptions) -> Preview:
    with Reader(inputs, options) as reader:
        try:
            with closing(iter(reader)) as stream:
                posts = list(map(StoredPost.of, islice(stream, POSTS)))
        except InputError as error:
            columns = _columns(reader)
            if isinstance(error, NoHeaderError) and options.text_column != "1":
                # A column chosen by its first cell would turn the first post into a header.
                columns = preview(inputs, msgspec.structs.replace(options, text_column="1")).columns
            return Preview([], None, columns, {}, [], clean_text(str(error)))
    part = reader.summary.parts[-1]
    notes = reader.summary.notes + reader.summary.problems
    return Preview(posts, part.format, _columns(reader), part.columns, notes, None)


def _columns(reader: Reader) -> list[tuple[str, str]]:
    examples = islice(reader.table.examples.items(), _MAX_COLUMNS) if reader.table else ()
    return [(clean_text(name), clean_text(str(cell)[:_EXAMPLE_CHARS])) for name, cell in examples]

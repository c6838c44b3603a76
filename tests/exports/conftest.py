import pytest

from emoglot.corpus import Reader, Summary
from emoglot.exports import Layout, write_export
from emoglot.posts import Labelled


@pytest.fixture
def export(tmp_path):
    """Write posts as joyful, or labelled posts as they are, and return the file."""

    def export(name, posts, summary=None, provenance=None, **options):
        rows = [
            post
            if isinstance(post, Labelled)
            else Labelled(post, "ok", None, "en", None, [0.1, 0.9], [0, 1])
            for post in posts
        ]
        layout = Layout(("anger", "joy"), False, False, summary or Summary())
        write_export(rows, str(tmp_path / name), layout, provenance or {}, **options)
        return tmp_path / name

    return export


@pytest.fixture
def corpus(tmp_path):
    """Read a file's content, and return its posts and its summary."""

    def corpus(name, content):
        (tmp_path / name).write_text(content, encoding="utf-8")
        with Reader([tmp_path / name]) as reader:
            return list(reader), reader.summary

    return corpus

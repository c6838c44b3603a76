import json

import pytest

from emoglot.corpus import Reader, ReadOptions


class Posts(list):
    """What a reader gave, with its summary."""

    @property
    def texts(self):
        return [post.text for post in self]

    @property
    def ids(self):
        return [post.id for post in self]

    @property
    def dates(self):
        return [post.created_at and post.created_at.isoformat()[:19] for post in self]

    @property
    def said(self):
        return "\n".join(self.summary.describe() + self.summary.problems)


@pytest.fixture
def write(tmp_path):
    """Write bytes, text, or a list of records as JSON lines."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read_paths():
    def read_paths(*paths, root=None, **options):
        with Reader(paths, ReadOptions(**options), root=root) as reader:
            posts = Posts(reader)
        posts.summary = reader.summary
        return posts

    return read_paths


@pytest.fixture
def read(write, read_paths):
    return lambda name, content, **options: read_paths(write(name, content), **options)

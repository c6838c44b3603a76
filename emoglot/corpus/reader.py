"""Any mix of files, as one stream of posts."""

import hashlib
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import msgspec

from emoglot.corpus.containers import Member, decompressed
from emoglot.corpus.extras import Extras
from emoglot.corpus.formats import open_member
from emoglot.corpus.inputs import Input, find_inputs, readable
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import DamagedError, LimitError, NotPostsError, ParsedTable
from emoglot.corpus.rows import read_table
from emoglot.corpus.streams import Allowance
from emoglot.corpus.summary import InputFile, InputPart, Summary, shortened
from emoglot.errors import InputError
from emoglot.posts import Post

# Raise it whenever the same files would give other posts, so that stored corpora are read anew.
VERSION = 2
KEPT_BEFORE_DAMAGE = " The posts before that point were kept."
_DEFAULTS = ReadOptions()


class Reader:
    """Streams the posts of files, folders, globs and "-" (standard input), in order.

    A post with no id gets its position, counted from `first_position + 1`. With `root`, paths
    are literal and relative to it, and nothing outside it is read. Files that are already open
    are given as `Input`s.
    """

    def __init__(
        self,
        paths: Sequence[str | Path] | Sequence[Input],
        options: ReadOptions = _DEFAULTS,
        *,
        first_position: int = 0,
        root: Path | None = None,
    ) -> None:
        options.check()
        self.summary = Summary()
        self.table: ParsedTable | None = None  # the one being read
        self._options, self._first_position = options, first_position
        self._notes: list[str] = []
        self._fingerprints: list[InputFile] | None = None
        self._left_out: Iterable[bool] = ()
        with ExitStack() as cleanup:
            self.inputs = [given for given in paths if isinstance(given, Input)] or find_inputs(
                [given for given in paths if not isinstance(given, Input)],
                root,
                cleanup,
                self._notes,
            )
            self._cleanup = cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def digest(self) -> str:
        """Return a hash of the files and options. Reading fails if a file changes afterwards."""
        if self._fingerprints is None:
            self._fingerprints = [file.fingerprint() for file in self.inputs]
        shape = (VERSION, self._options, self._fingerprints)
        return hashlib.sha256(msgspec.json.encode(shape)).hexdigest()

    def leave_out(self, flags: Iterable[bool]) -> None:
        """From now on, read as if the posts flagged here, in their order, were not in the files."""
        self._left_out = flags

    def __iter__(self) -> Generator[Post]:
        self.summary = summary = Summary(notes=list(self._notes))
        self._position, self._extras = self._first_position, Extras()
        self._flags = iter(self._left_out)
        members: dict[str, Member] = {}
        for file in self.inputs:
            with readable(file.name), file.open() as stream:
                allowance = Allowance(file.name, stream.seek(0, 2))
            members[file.name] = Member(file.name, file.open, allowance, file.found, 0, members)
        for index, file in enumerate(self.inputs):
            with readable(file.name):
                yield from self._read(members[file.name])
            summary.inputs.append(file.fingerprint())
            if self._fingerprints and self._fingerprints[index] != summary.inputs[-1]:
                raise InputError(f"{file.name} changed while it was being read. Try again.")
        if self._position == self._first_position:
            causes = [*summary.problems, *summary.notes] or ["There are no posts."]
            raise InputError(" ".join(shortened(causes, 5)))

    def _read(self, member: Member) -> Iterator[Post]:
        """Yield a member's posts. One bad file in a folder or an archive does not stop the rest."""
        start = self._position
        try:
            with ExitStack() as cleanup:
                inner = decompressed(member)
                for item in open_member(inner, self._options, cleanup, self.summary):
                    if isinstance(item, Member):
                        yield from self._read(item)
                        continue
                    try:
                        yield from self._read_table(item, member.found)
                    except NotPostsError as error:
                        if item.source == member.name:
                            raise
                        self.summary.notes.append(str(error))  # one empty sheet among several
        except DamagedError as error:
            kept = KEPT_BEFORE_DAMAGE if self._position > start else ""
            self.summary.problems.append(f"{error}{kept}")
        except InputError as error:
            if not member.found or isinstance(error, LimitError):
                raise
            passed = isinstance(error, NotPostsError) and self._position == start
            (self.summary.notes if passed else self.summary.problems).append(str(error))

    def _read_table(self, table: ParsedTable, found: bool) -> Iterator[Post]:
        self.table, part = table, InputPart(table.source, table.format)
        source, observe, start = table.source, self._extras.observe, self._position
        readable_post = False
        posts = read_table(table, self._options, part, found)
        try:
            for post in posts:
                if next(self._flags, False):
                    readable_post = True
                    continue
                self._position += 1
                post.source = source
                if not post.id:
                    post.id = str(self._position)
                try:
                    observe(post)
                except ValueError as error:
                    post.extra, post.error = {}, f"{source}, post {post.id}: {error}"
                readable_post = readable_post or not post.error or bool(post.text)
                yield post
        finally:
            posts.close()
            part.posts = self._position - start
            self.summary.extras = self._extras.columns()
            if part.posts:
                self.summary.parts.append(part)
                self.summary.notes += table.remarks()
        if not readable_post:
            cause = " ".join(table.remarks()[:3]) or "It has no rows."
            message = f"{source} holds no posts. {cause}"
            raise (InputError if part.posts else NotPostsError)(message)

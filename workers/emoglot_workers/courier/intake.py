"""A run's first step: appending the new posts of a watched folder to the corpus."""

from contextlib import ExitStack
from functools import partial

import msgspec
from sqlalchemy import Engine

from emoglot import owner_folders
from emoglot.corpus import Reader, ReadOptions, Summary, clean_text
from emoglot.corpus.inputs import Input
from emoglot.corpus.options import without_flags
from emoglot.corpus.parsed import LimitError, NotPostsError
from emoglot.corpus.reader import KEPT_BEFORE_DAMAGE
from emoglot.corpus.summary import counted
from emoglot.errors import EmoglotError, InputError
from emoglot.records import Watch
from emoglot_db import corpora, errands, ingest
from emoglot_db.engine import DatabaseError, transact
from emoglot_db.errands import Errand
from emoglot_workers.causes import log_cause
from emoglot_workers.courier.known_posts import FilePosts, KnownPosts
from emoglot_workers.courier.watched_folder import Arrival, WatchedFolder

# How long a file must stay unchanged to count as whole. Nothing marks the end of a table, and
# a collector can pause in mid-row for as long as its buffer takes to fill.
QUIET_SECONDS = 30
NO_LINE_END_SECONDS = 3600
LOOKS_CUT_SECONDS = 24 * 3600
_BUFFER_BYTES = 4096


class _NotWholeError(Exception):
    """The file is left for a later run. The message says why."""


def take_in(engine: Engine, errand: Errand, watch: Watch) -> None:
    """Each file is taken whole or not at all. One that cannot be does not hold up the others."""
    taken = transact(engine, lambda db: errands.taken_files(db, errand.corpus_id))

    def show(note: str) -> bool:
        return transact(engine, lambda db: errands.show(db, errand, note))

    with owner_folders.opened(errand.owner, watch.folder) as descriptor:
        folder = WatchedFolder(descriptor, watch.folder)
        arrivals = [arrival for arrival in folder.arrivals() if arrival.signature not in taken]
        if not errand.has_waited and any(a.unchanged_seconds() < QUIET_SECONDS for a in arrivals):
            show(f"Waiting {QUIET_SECONDS} s, to see whether the newest files are whole.")
            return transact(engine, lambda db: errands.put_off(db, errand, QUIET_SECONDS))
        intake = _Intake(engine, errand, folder, msgspec.convert(watch.options, ReadOptions))
        for arrival in arrivals:
            if not show(f"Reading {arrival.name}."):
                return None
            intake.try_file(arrival)

    notes, problems = (
        [without_flags(clean_text(line)) for line in lines]
        for lines in (intake.left + folder.notes + intake.notes, folder.problems + intake.problems)
    )
    return transact(engine, lambda db: errands.end_reading(db, errand, notes, problems))


class _Intake:
    def __init__(
        self, engine: Engine, errand: Errand, folder: WatchedFolder, options: ReadOptions
    ) -> None:
        self._engine, self._errand, self._folder, self._options = engine, errand, folder, options
        self._known = KnownPosts(engine, errand.corpus_id)
        self.notes: list[str] = []  # on the files that were taken
        self.left: list[str] = []
        self.problems: list[str] = []

    def try_file(self, arrival: Arrival) -> None:
        try:
            with ExitStack() as cleanup:
                self._require_rest(arrival, QUIET_SECONDS, "is still being written")
                try:
                    self._take(arrival, self._folder.open(arrival, cleanup))
                except InputError:
                    self._require_rest(arrival, QUIET_SECONDS, "changed while it was read")
                    raise
        except _NotWholeError as error:
            self.left.append(f"{arrival.name} {error}. It is left for a later run.")
        except NotPostsError as error:
            self.left.append(str(error))
        except InputError as error:
            self.problems.append(str(error))
        except (EmoglotError, *DatabaseError):
            raise  # no file's fault
        except Exception as error:
            cause = log_cause(f"Schedule {self._errand.schedule_id}", error)
            self.problems.append(f"{arrival.name} could not be read: {cause}.")
        else:
            ids = self._errand.corpus_id, arrival.signature
            transact(self._engine, lambda db: errands.remember_file(db, *ids))

    def _require_rest(self, arrival: Arrival, seconds: float, reason: str) -> None:
        if arrival.unchanged_seconds() < seconds or self._folder.has_changed(arrival):
            raise _NotWholeError(reason)

    def _take(self, arrival: Arrival, inputs: list[Input]) -> None:
        corpus_id = self._errand.corpus_id
        with (
            ingest.appending(self._engine, corpus_id) as corpus,
            Reader(inputs, self._options, first_position=corpus.size) as reader,
        ):
            summary = transact(self._engine, lambda db: corpora.summary(db, corpus_id))
            if same := _stored_as(inputs[0], summary):
                self.notes.append(f"{arrival.name}: the corpus has this file, as {same}.")
                return
            reader.digest()  # so that the second reading fails if it does not match the first
            posts = _read_whole(reader)
            self._require_rest(arrival, QUIET_SECONDS, "changed while it was read")
            if seconds := _doubt_seconds(inputs[0], posts):
                wait = f"until it has not changed for {counted(seconds // 3600, 'hour')}"
                self._require_rest(arrival, seconds, f"may end in mid-row, so it waits {wait}")
            self._known.catch_up(corpus.size, summary)
            is_known = self._known.find(posts, [part.source for part in reader.summary.parts])
            if not is_known.all():
                reader.leave_out(is_known)
                upload = corpus.append(reader)
                count = partial(errands.count_posts, errand=self._errand, posts=upload.posts)
                transact(self._engine, count)
                self.notes += upload.notes
            if is_known.any():
                known = counted(int(is_known.sum()), "post")
                self.notes.append(f"{arrival.name}: left out {known} that the corpus has.")


def _stored_as(file: Input, summary: Summary) -> str | None:
    """Return the name under which the same bytes have given the corpus posts, if they have."""
    sha256 = file.fingerprint().sha256
    names = (stored.name for stored in summary.inputs if stored.sha256 == sha256)
    return next((n for n in names if any(p.source.startswith(n) for p in summary.parts)), None)


def _read_whole(reader: Reader) -> FilePosts:
    """Raise if any part of the file is lost, as in a cut archive."""
    try:
        posts = FilePosts.of(reader)
    except InputError as error:
        is_passed_over = reader.summary.notes and not reader.summary.problems
        if is_passed_over and not isinstance(error, LimitError):
            raise NotPostsError(str(error)) from None
        if not reader.summary.problems:
            raise
    if problems := reader.summary.problems:
        cause = " ".join(problems[:5]).replace(KEPT_BEFORE_DAMAGE, "")
        raise InputError(f"{cause} Nothing of the file was taken in.")
    return posts


def _doubt_seconds(file: Input, posts: FilePosts) -> int:
    """Return how long a file must rest if its end suggests that it is cut, and else 0."""
    with file.open() as stream:
        size = stream.seek(0, 2)
        stream.seek(max(0, size - 4))
        has_line_end = stream.read().rstrip(b"\0").endswith((b"\n", b"\r"))
    # JSON, workbooks and compressed files cannot be read at all if they are cut.
    is_table = file.name.lower().endswith((".csv", ".tsv", ".tab", ".txt"))
    if posts.ends_broken or (is_table and not has_line_end and size % _BUFFER_BYTES == 0):
        return LOOKS_CUT_SECONDS
    return NO_LINE_END_SECONDS if is_table and not has_line_end else 0

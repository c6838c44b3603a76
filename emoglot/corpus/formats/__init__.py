"""File formats: each module turns one kind of file into numbered records."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import PurePosixPath

from emoglot.corpus import archives
from emoglot.corpus.containers import Member
from emoglot.corpus.decoding import JSON_SUFFIXES, as_text
from emoglot.corpus.formats import (
    academictwitter,
    delimited,
    json_document,
    json_lines,
    plain,
    whatsapp,
    x_archive,
)
from emoglot.corpus.limits import MAX_RECORD_CHARS
from emoglot.corpus.options import ReadOptions
from emoglot.corpus.parsed import DamagedError, NotPostsError, ParsedTable
from emoglot.corpus.selection import COMPANIONS, UNREADABLE, suffix
from emoglot.corpus.summary import Summary
from emoglot.errors import InputError
lazy from emoglot.corpus.formats import parquet, workbook

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab")
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as XLSX or CSV",
    b"%PDF-": "a PDF, not a file of posts",
    b"SQLite format": "an SQLite database. Export its table as CSV",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"<!doctype html": "a web page, not a file of posts. Download or export the data again",
    b"<html": "a web page, not a file of posts. Download or export the data again",
    b"<?xml": "XML, which is not read. Convert it to CSV or JSON lines",
}


def open_member(
    member: Member, options: ReadOptions, cleanup: ExitStack, summary: Summary
) -> Iterator[ParsedTable | Member]:
    """Yield the tables in a file, or the members of an archive."""
    head, kind = member.head(), suffix(member.name)
    if member.found and PurePosixPath(member.name).name in COMPANIONS:
        return
    if academictwitter.is_context(member):
        return
    if head.startswith(archives.ZIP) and kind != ".ods":
        yield from _open_zip(member, options, cleanup, summary)
    elif head.startswith(b"PAR1") and (kind not in _TABLE_SUFFIXES or b"\x15" in head[:8]):
        yield parquet.table(member.name, member.seekable(cleanup), member.allowance)
    else:
        for mark, what in _OTHER_KINDS.items():
            if head.lstrip().lower().startswith(mark.lower()):
                raise InputError(f"{member.name} is {what}.")
        # Many tools give the name .xls to a text file.
        if (kind in UNREADABLE and kind != ".xls") or head[257:263] in (b"ustar\0", b"ustar "):
            raise InputError(
                f"{member.name} is in a format that is not read. "
                "Unpack it, or save it as CSV, XLSX, Parquet or JSON."
            )
        yield _open_text(member, options, kind)


def _open_zip(
    member: Member, options: ReadOptions, cleanup: ExitStack, summary: Summary
) -> Iterator[ParsedTable | Member]:
    file = member.seekable(cleanup)
    archive = archives.open_zip(member.name, file, member.allowance)
    if archive is None:
        if suffix(member.name) not in (".xlsx", ".xlsm"):
            try:
                yield from archives.salvaged_members(member, file, cleanup, summary.notes)
            except NotPostsError:
                raise DamagedError(f"{member.name} is truncated before any posts.") from None
        raise DamagedError(f"{member.name} is truncated: the end of the archive is missing.")
    if "[Content_Types].xml" in archive.NameToInfo:
        yield from workbook.tables(member, file, archive, options, cleanup, summary.notes)
    else:
        yield from archives.zip_members(member, archive, summary.notes)


def _open_text(member: Member, options: ReadOptions, kind: str) -> ParsedTable:
    text = as_text(member, options.encoding)
    head = text.head()
    start = head.lstrip()
    if not start and len(head) < 1 << 16:
        with member.open() as file:
            file.read(1 << 20)  # raises if the file only looks empty because it is damaged
        raise NotPostsError(f"{member.name} is empty, so it holds no posts.")
    if start.startswith(x_archive.START):
        return x_archive.table(text)
    if includes := academictwitter.includes_of(member):
        return academictwitter.table(text, as_text(includes, options.encoding))
    if kind in JSON_SUFFIXES or json_document.looks_like(start, kind in _TABLE_SUFFIXES):
        if start.count("\n") < 2:  # a page of tweets is one long line
            start = text.head(MAX_RECORD_CHARS // 2).lstrip()
        is_lines = json_lines.looks_like(start, kind)
        return json_lines.table(text) if is_lines else json_document.table(text)
    is_unclear = "\ufffd" in head and not options.encoding
    if is_unclear and sum(map(str.isprintable, head.replace("\ufffd", "\0"))) < len(head) / 2:
        raise NotPostsError(f"{member.name} is not text, so it holds no posts.")
    is_table = kind in _TABLE_SUFFIXES
    if options.text_column == plain.WHOLE_LINES and not is_table:
        return plain.table(text)
    if not is_table and (style := whatsapp.find_style(member.name, head)):
        return whatsapp.table(text, style)
    if table := delimited.table(text, head, options, is_table):
        return table
    plain.check(member.name, head)
    return plain.table(text)

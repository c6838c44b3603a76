"""Which files of a folder or an archive are read."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from emoglot.corpus.parsed import NotPostsError
from emoglot.corpus.summary import counted, printable, shortened

PROVENANCE_SUFFIX = ".provenance.json"
COMPANIONS = ("note-tweet.js", "account.js")  # an X archive's long posts, and its author
_COMPRESSED = re.compile(r"(\.(gz|gzip|bz2|xz|zst|zstd))+$")
_TWEETS = re.compile(r"tweets?(-part\d+)?\.js", re.IGNORECASE)
_ABOUT = re.compile(
    r"(read_?me|licen[cs]e|copying|notice|source|changelog|citation|codebook|requirements"
    r"|(md5|sha\d+)sums?|checksums?|makefile|query|keywords|search_?terms|stop_?words|log)"
    r"(\.txt)?|~\$.*"
)
# A download from Facebook or Instagram has hundreds of files, of which few hold what was written.
_META_FOLDER = re.compile(r"your_(facebook_activity|instagram_activity|activity_across_facebook)")
_META_POSTS = re.compile(
    r"(your_posts\w*|posts_\d+|(post_|reels_)?comments(_\d+)?|your_comments_in_groups"
    r"|group_posts_and_comments|reels|stories|threads_and_replies)\.json"
)
_META_MESSAGES = re.compile(r"message_\d+\.json")
_SUFFIXES = {".csv", ".tsv", ".tab", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".pq"}
_SUFFIXES |= {".xlsx", ".xlsm", ".zip", ""}
# These may hold posts, so they are reported as errors and not passed over.
UNREADABLE = {".xls", ".ods", ".tar", ".tgz", ".7z", ".rar", ".rds", ".sav", ".dta", ".feather"}


def suffix(name: str) -> str:
    """Return the extension under any compression: ".csv" for "Posts.CSV.gz"."""
    return PurePosixPath(_COMPRESSED.sub("", name.lower())).suffix


def is_tweets(name: str) -> bool:
    return bool(_TWEETS.fullmatch(PurePosixPath(name).name))


def companions(name: str) -> Sequence[str]:
    """Return the names of the files beside this one that complete its posts."""
    if re.fullmatch(r"data_\d*\.json", name):  # academictwitteR's
        return [name.replace("data", "users")]
    return COMPANIONS if is_tweets(name) else ()


def select(container: str, names: Sequence[str], notes: list[str]) -> list[str]:
    """Return the names that may hold posts, in natural order, and note the others."""
    paths = {name: PurePosixPath(name) for name in sorted(names, key=_natural)}
    parents = {path.parent for name, path in paths.items() if is_tweets(name)}
    archives = {folder.parent if folder.name == "data" else folder for folder in parents}
    chats = {path.parent for path in paths.values() if path.name == "result.json"}
    unread = _unread_of_meta(list(paths.values()))
    chosen, passed = [], []
    for name, path in paths.items():
        if _hidden(path):
            continue
        if is_tweets(name) or (path.name in COMPANIONS and path.parent in parents):
            chosen.append(name)
        elif archives and _of_x_archive(path, archives):
            continue
        elif _may_hold_posts(path) and not _is_attachment(path, chats) and path not in unread:
            chosen.append(name)
        else:
            passed.append(name)
    listed = ", ".join(shortened(map(printable, passed), 5))
    if not chosen:
        raise NotPostsError(
            f"{container} holds no file of posts" + (f", only {listed}." if passed else ".")
        )
    if passed:
        notes.append(f"{container}: passed over {counted(len(passed), 'file')}: {listed}.")
    return chosen


def _natural(name: str) -> list[str]:
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"([0-9]+)", name)]


def _hidden(path: PurePosixPath) -> bool:
    hidden = any(part != ".." and part.startswith((".", "__MACOSX")) for part in path.parts)
    return hidden or path.name.endswith(PROVENANCE_SUFFIX) or path.name == "_SUCCESS"


def _of_x_archive(path: PurePosixPath, archives: set[PurePosixPath]) -> bool:
    """Say whether this is among an X archive's other files, its direct messages included."""
    return path.suffix == ".js" or any(
        folder.name.endswith("_media") or (folder.name == "assets" and folder.parent in archives)
        for folder in path.parents
    )


def _unread_of_meta(paths: list[PurePosixPath]) -> set[PurePosixPath]:
    """Return the files of a download from Meta other than its posts and comments.

    Private messages are read only from a download that holds nothing else.
    """
    roots = {
        PurePosixPath(*path.parts[:at])
        for path in paths
        for at, part in enumerate(path.parts[:-1])
        if _META_FOLDER.fullmatch(part)
    }
    inside = {path for path in paths if roots and not roots.isdisjoint(path.parents[1:])}
    posts = {path for path in inside if _META_POSTS.fullmatch(path.name)}
    return inside - (posts or {path for path in inside if _META_MESSAGES.fullmatch(path.name)})


def _is_attachment(path: PurePosixPath, chats: set[PurePosixPath]) -> bool:
    """Say whether this is a document that someone sent in an exported Telegram chat."""
    return path.parent.name == "files" and not chats.isdisjoint(path.parents)


def _may_hold_posts(path: PurePosixPath) -> bool:
    kind = suffix(path.name)
    # Rotated logs and split files end in a number or a date.
    known = kind in _SUFFIXES or kind in UNREADABLE or kind[1:2].isdigit()
    return known and not _ABOUT.fullmatch(path.name.lower())

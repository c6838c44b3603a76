"""Replacing the names, links and ids that identify a person with keyed hashes."""

import hmac
import os
import re
import secrets
import tempfile
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from emoglot import settings
from emoglot.corpus import names
from emoglot.corpus.summary import Column
from emoglot.errors import InputError
from emoglot.exports.people import Names, find_names, names_in, people_of
from emoglot.posts import Labelled, Post
from emoglot.text import marks

_ID = re.compile(
    r"""
      (?<![0-9])(?<![0-9][.,])[0-9]{15,}     # X, Mastodon, Discord, TikTok or Instagram
    | \bt[1-5]_[a-z0-9]{5,}                  # Reddit
    | \[(?:id|club)[0-9]+\|[^\]\n]{1,100}\]  # a mention on VK
    | (?<!\w)\+[0-9](?:[ ()-]{0,2}[0-9]){8,14}  # a phone number, the handle on WhatsApp
    """,
    re.VERBOSE,
)
_COUNTED = (
    r"like|favou?rite|retweet|repost|share|repl(y|ie)|comment|quote|view|vote|upvote|downvote"
    r"|reblog|bookmark|impression|reaction|play|score|rating|star"
)
_MEASURE = re.compile(rf"(num|n)?({_COUNTED})s?(count)?")
# A column with one of these names may hold another post's id, where the plural holds a count.
_OTHER_POST = frozenset({"retweet", "repost", "share", "reply", "comment", "quote", "reblog"})
_NUMBER = re.compile(r"-?([0-9]{1,12}|[0-9]{1,3}([., ][0-9]{3}){1,3})([.,][0-9]+)?[kKMB万]?")
_LARGEST_COUNT = 10**12
_CATEGORIES = frozenset(
    {"label", "topic", "category", "condition", "wave", "split", "sentiment", "lang", "language"}
)
_PRIVATE_PROVENANCE = frozenset(
    {"corpus", "command", "paths", "owner", "user", "author", "trained_on"}
)


def default_key() -> bytes:
    """Return this user's key, made on first use, so that all their exports share pseudonyms."""
    path = settings.home() / "pseudonym.key"
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent) as file:  # mode 0600
                file.write(secrets.token_hex(32).encode())
                file.flush()
                os.fsync(file.fileno())
                with suppress(FileExistsError):  # another process has just made the key
                    os.link(file.name, path)
        return path.read_bytes().strip()
    except OSError as error:
        raise InputError(f"The pseudonym key {path} cannot be used: {error.strerror}.") from error


def is_shareable(column: Column) -> bool:
    """Say whether a pseudonymised export keeps this input column: counts and categories only."""
    key = names.key(column.name.rpartition(".")[2])
    if key in _OTHER_POST:
        return column.type == "boolean"
    return column.type not in ("json", "long") and (
        key in _CATEGORIES or bool(_MEASURE.fullmatch(key))
    )


def _is_count(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_NUMBER.fullmatch(value))
    return isinstance(value, int | float) and abs(value) < _LARGEST_COUNT


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        if len(key) < 16:
            raise InputError("A pseudonym key needs at least 16 bytes, or it can be guessed.")
        self._key = key
        self._everyone = Names()
        self.emptied: set[str] = set()  # kept columns in which some value could not be kept

    def learn_names(self, posts: Iterable[Post]) -> None:
        """Take in the whole corpus before `apply`, since a post may name another's author."""
        for post in posts:
            self._everyone.add(names_in(post))

    def hash(self, kind: str, value: str) -> str:
        message = f"{kind}:{value}".encode(errors="replace")
        return f"{kind}_{hmac.digest(self._key, message, 'sha256')[:8].hex()}"

    def user(self, handle: str) -> str:
        """Return one pseudonym for "Ada", "@ada" and "u/ada"."""
        handle = unicodedata.normalize("NFKC", handle).strip().casefold()
        return self.hash("user", handle.removeprefix("@").removeprefix("u/"))

    def apply(self, row: Labelled, extras: Sequence[str]) -> Labelled:
        post = row.post
        people = people_of(post)

        def scrub(text: str | None) -> Any:
            return text and self._scrub(text, people, row.language)

        def share(name: str) -> Any:
            value = post.extra.get(name)
            if not value or _is_count(value):
                return value
            if isinstance(value, str) and names.key(name.rpartition(".")[2]) in _CATEGORIES:
                return scrub(value)
            self.emptied.add(name)
            return None

        source = post.source and self.hash("file", post.source)
        note = row.note
        if note and post.source and source:
            note = note.replace(post.source, source).replace(f"post {post.id}:", "a post:")
        hidden = Post(
            self.hash("id", post.id),
            scrub(post.text),
            post.created_at,
            post.author and self.user(post.author),
            post.language,
            source,
            {name: share(name) for name in extras},
        )
        return replace(row, post=hidden, note=scrub(note), translation=scrub(row.translation))

    def provenance(self, value: Any, files: set[str]) -> Any:
        """Return a caller's provenance without the names of the user's files and corpus."""
        if isinstance(value, dict):
            kept = {key: item for key, item in value.items() if key not in _PRIVATE_PROVENANCE}
            return {key: self.provenance(item, files) for key, item in kept.items()}
        if isinstance(value, list):
            return [self.provenance(item, files) for item in value]
        if isinstance(value, str) and not files.isdisjoint(
            [value, *re.split(r"[/\s]", value), value.rpartition("/")[2]]
        ):
            return self.hash("file", value)
        return value

    def column_name(self, name: str) -> str:
        """Hide any person in a column's name. Its dots are no domain's, as in "user.name"."""
        return ".".join(self._scrub(part, {}) for part in name.split("."))

    def _scrub(self, text: str, people: dict[str, str], language: str | None = None) -> str:
        """Hide the addresses, ids and names in a text. `people` are those of its own row."""
        spans = [(*found.span(), self.hash("id", found[0])) for found in _ID.finditer(text)]
        if marks.MAY_HOLD_ADDRESS.search(text):
            addresses = marks.ADDRESS_IN_ANY_SCRIPT.finditer(text)
            spans += [(*found.span(), self._hide_address(found, people)) for found in addresses]
        for start, end in find_names(text, Names(people), self._everyone, language):
            name = text[start:end].lower()
            spans.append((start, end, self.user(people.get(name, name))))

        pieces, done = [""], 0
        for start, end, hidden in sorted(spans, key=lambda span: (span[0], -span[1])):
            if start < done < end:  # in "@Ana García", the name goes on after the mention
                pieces[-1] = "@" if pieces[-1].startswith("@") else f"{pieces[-1]} "
            if end > done:
                pieces += (text[done:start], hidden)
                done = end
        return "".join(pieces) + text[done:]

    def _hide_address(self, found: re.Match[str], people: dict[str, str]) -> str:
        if found["link"]:
            return self.hash("link", found[0])
        if found["email"]:
            return "@" + self.user(found[0])
        handle = found["handle"].replace("\\_", "_")  # as Reddit escapes it
        return found["sign"] + self.user(people.get(handle.lower(), handle))

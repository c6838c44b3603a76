"""Replacing the names, links and ids that identify a person with keyed hashes."""

import hmac
import os
import re
import secrets
import tempfile
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from emoglot import settings
from emoglot.corpus import names
from emoglot.corpus.summary import Column
from emoglot.errors import InputError
from emoglot.posts import Labelled, Post
from emoglot.text import marks

_PLAIN_ID = re.compile(r"[A-Za-z]?[0-9][0-9_.-]*")
_MEASURE = re.compile(
    r"(num|n)?(like|favou?rite|retweet|repost|share|repl(y|ie)|comment|quote|view|vote|upvote"
    r"|downvote|reblog|bookmark|impression|reaction|play|score|rating|star)s?(count)?"
)
_NUMBER = re.compile(r"-?[0-9]{1,12}([.,][0-9]+)?")
_CATEGORIES = frozenset(
    {"label", "topic", "category", "condition", "wave", "split", "sentiment", "lang", "language"}
)
_PEOPLE = re.compile(r"user|author|name|handle|from|mention|sender|owner|replyto|chat", re.I)
_PRIVATE_PROVENANCE = frozenset({"corpus", "command", "paths", "owner", "user", "author"})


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
    return column.type != "json" and (key in _CATEGORIES or bool(_MEASURE.fullmatch(key)))


class Pseudonyms:
    def __init__(self, key: bytes) -> None:
        if len(key) < 16:
            raise InputError("A pseudonym key needs at least 16 bytes, or it can be guessed.")
        self._key = key

    def hash(self, kind: str, value: str) -> str:
        message = f"{kind}:{value}".encode(errors="replace")
        return f"{kind}_{hmac.digest(self._key, message, 'sha256')[:8].hex()}"

    def user(self, handle: str) -> str:
        """Return one pseudonym for "Ada", "@ada" and "u/ada"."""
        handle = unicodedata.normalize("NFKC", handle).strip().casefold()
        return self.hash("user", handle.removeprefix("@").removeprefix("u/"))

    def apply(self, row: Labelled, extras: Sequence[str]) -> Labelled:
        post = row.post
        people = dict(_people(post))

        def scrub(text: str | None) -> Any:
            return text and self._scrub(text, people)

        def share(name: str) -> Any:
            value = post.extra.get(name)
            if not isinstance(value, str) or _NUMBER.fullmatch(value):
                return value
            return scrub(value) if names.key(name) in _CATEGORIES else None

        source = post.source and self.hash("file", post.source)
        note = row.note
        if note and post.source and source:
            note = note.replace(post.source, source).replace(f"post {post.id}:", "a post:")
        plain = _PLAIN_ID.fullmatch(post.id) and post.id.lower() not in people
        hidden = Post(
            post.id if plain else self.hash("id", post.id),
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

    def _scrub(self, text: str, people: dict[str, str]) -> str:
        pieces: list[str] = []
        end = 0
        for found in (
            marks.ADDRESS_IN_ANY_SCRIPT.finditer(text)
            if marks.MAY_HOLD_ADDRESS.search(text)
            else ()
        ):
            if found["link"]:
                hidden = self.hash("link", found[0])
            elif found["email"]:
                hidden = "@" + self.user(found[0])
            else:
                handle = found["handle"].replace("\\_", "_")  # as Reddit escapes it
                hidden = found["sign"] + self.user(people.get(handle.lower(), handle))
            pieces += (self._bare_names(text[end : found.start()], people), hidden)
            end = found.end()
        return "".join(pieces) + self._bare_names(text[end:], people)

    def _bare_names(self, text: str, people: dict[str, str]) -> str:
        folded = text.lower()
        present = sorted((name for name in people if name in folded), key=len, reverse=True)
        if not present:
            return text
        pattern = rf"(?<![a-z0-9])(?:{'|'.join(map(re.escape, present))})(?![a-z0-9])"
        return re.sub(
            pattern, lambda m: self.user(people.get(m[0].lower(), m[0])), text, flags=re.I
        )


def _people(post: Post) -> Iterator[tuple[str, str]]:
    """Yield (lower-case spelling, full handle) for the author and the row's other people."""
    known: list[Any] = []
    for name, value in post.extra.items():
        if _PEOPLE.search(name.replace("_", "")):
            if isinstance(value, dict):
                value = [item for key, item in value.items() if _PEOPLE.search(key)]
            known += value if isinstance(value, list) else [value]
    for person in [*known[:50], post.author]:
        if isinstance(person, str) and len(person) < 200:
            handle = person.strip().lstrip("@").lower()
            for form in (handle, handle.partition("@")[0], handle.removesuffix(".bsky.social")):
                if len(form) > (2 if form.isascii() else 1):
                    yield form, person

"""What is done to a text before an encoder reads it, in training and in use alike."""

import html
import re
from collections.abc import Callable

from emoglot.text import marks
from emoglot.text.spelling import has_triple, plain_letters, spaced, unstretched

# What some corpora write for a line break, a mention or a link.
_CORPUS_MARK = re.compile(r"\\n|\|LBR\||<user>|<url>")
_ENTITY = re.compile(r"&#?\w{1,8};")
_WORD_BREAK = re.compile(r"_|(?<=[a-zà-ÿа-я])(?=[A-ZÀ-ÞА-Я])")
_EMOJI_STYLE = re.compile("[\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")
_STRETCH = re.compile(r"(\D)\1{3,}")

# The encoder barely knows emoji, and its vocabulary lacks the newer ones. A word beside each
# gives it something that it understands in every language.
_GLOSSES = {
    "😡 angry": "😡😠🤬👿💢🖕",
    "😤 annoyed": "😤😒🙄😾",
    "😷 disgusting": "🤮🤢",
    "😱 scared": "😱🙀",
    "😨 afraid": "😨😰😧😟",
    "😢 sad": "😢😞😔😥☹🙁😿💔",
    "😭 crying": "😭",
    "😂 haha": "😂🤣😹😆",
    "😊 happy": "😊😀😃😄😁☺🤗😺😸",
    "😍 love": "😍🥰😘😻❤♥💕💖💗💓💞💘💙💚💛💜🧡🤍🫶",
    "🎉 hooray": "🎉🥳🎊🤩",
    "😮 wow": "😮😲😯🤯😳",
}
_GLOSS_OF = {emoji: f" {gloss} " for gloss, group in _GLOSSES.items() for emoji in group}
# Two ranges find the candidates ten times as fast as the list of emoji would.
_EMOJI_RUN = re.compile(
    f"([{min(_GLOSS_OF)}-\u2bff\U0001f000-{max(_GLOSS_OF)}])(?<=[{''.join(_GLOSS_OF)}])(?: ?\\1)*"
)


def preprocess(text: str, scheme: str) -> str:
    """Return `text` as the models of `scheme` were trained to see it."""
    return SCHEMES[scheme](text)


def _xlm_emo(text: str) -> str:
    return marks.MENTION.sub("@user", marks.LINK.sub("http", text))


def _emoglot(text: str) -> str:
    # Links and mentions go altogether, so that they cannot move a score.
    text = marks.RETWEET.sub("", marks.without_stand_ins(text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = marks.REDDIT_USER.sub(" ", marks.MENTION.sub(" ", marks.LINK.sub(" ", text)))
    text = marks.ALPHANUMERIC_HASHTAG.sub(lambda tag: " " + _WORD_BREAK.sub(" ", tag[0][1:]), text)
    return _tidy(text)


def _posts(text: str) -> str:
    """As `_emoglot`, and with styled letters, stretched words and hashtags spelled plainly."""

    def words(tag: re.Match[str]) -> str:
        parts = _WORD_BREAK.sub(" ", tag[0].strip("#")).split()
        return f" {' '.join(spaced(part) for part in parts)} "

    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), plain_letters(text))
    text = marks.without_addresses(
        marks.without_stand_ins(marks.RETWEET.sub("", _CORPUS_MARK.sub(" ", text)))
    )
    return _tidy(marks.HASHTAG.sub(words, unstretched(text)))


def _tidy(text: str) -> str:
    text = _EMOJI_STYLE.sub("", text)
    if has_triple(text):
        text = _STRETCH.sub(r"\1\1\1", text)
    text = _EMOJI_RUN.sub(lambda run: _GLOSS_OF[run[1]], text)
    # A cased vocabulary spells a word in capitals out letter by letter, and loses its sense.
    return " ".join([w.lower() if w.isupper() and len(w) > 1 else w for w in text.split()])


SCHEMES: dict[str, Callable[[str], str]] = {
    "none": str,
    "xlm-emo": _xlm_emo,
    "emoglot": _emoglot,
    "posts": _posts,
}

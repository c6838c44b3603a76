"""What is done to a text before an encoder reads it, in training and in use alike."""

import html
import re
from collections.abc import Callable

_LINK = re.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)[!-~]*", re.IGNORECASE)
# Takes in a Mastodon server or a Bluesky domain, and leaves e-mail addresses alone.
_MENTION = re.compile(r"(?<![A-Za-z0-9_])@[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*")
_REDDIT_USER = re.compile(r"(?<![\w/])/?u/[A-Za-z0-9_-]+")
# What anonymised corpora put in place of names and links.
_STAND_IN = re.compile(r"@<username>|##URL##|<\|\w+\|>|@?\b(?:URL|USER)\b|\[(?:NAME|RELIGION)\]")
_RETWEET = re.compile(r"^\s*RT @\S+")
_ENTITY = re.compile(r"&#?\w{1,8};")
_HASHTAG = re.compile(r"#(\w+)")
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
_EMOJI_RUN = re.compile(f"([{''.join(_GLOSS_OF)}])(?: ?\\1)*")


def preprocess(text: str, scheme: str) -> str:
    """Return `text` as the models of `scheme` were trained to see it."""
    return SCHEMES[scheme](text)


def _xlm_emo(text: str) -> str:
    return _MENTION.sub("@user", _LINK.sub("http", text))


def _emoglot(text: str) -> str:
    # Links and mentions go altogether, so that they cannot move a score.
    text = _RETWEET.sub("", _STAND_IN.sub(" ", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _REDDIT_USER.sub(" ", _MENTION.sub(" ", _LINK.sub(" ", text)))
    text = _HASHTAG.sub(lambda tag: " " + _WORD_BREAK.sub(" ", tag[1]), text)
    text = _STRETCH.sub(r"\1\1\1", _EMOJI_STYLE.sub("", text))
    text = _EMOJI_RUN.sub(lambda run: _GLOSS_OF[run[1]], text)
    # A cased vocabulary spells a word in capitals out letter by letter, and loses its sense.
    return " ".join(w.lower() if len(w) > 1 and w.isupper() else w for w in text.split())


SCHEMES: dict[str, Callable[[str], str]] = {"none": str, "xlm-emo": _xlm_emo, "emoglot": _emoglot}

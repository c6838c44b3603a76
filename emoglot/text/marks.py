"""The grammar of the parts of a post that belong to no language: links, mentions and hashtags.

Identification, translation, preprocessing and pseudonyms all take their patterns from here.
"""

import re

# Each part starts only where a run of its characters starts, which keeps matching linear.
_SCHEME = r"(?:https?://|at://|did:(?:plc|web):|(?<![A-Za-z0-9])www\.|pic\.twitter\.com/)"
_DOMAIN = r"(?<![a-z0-9_.@＠-])(?:[a-z0-9-]{1,63}\.){1,6}"
_EMAIL = r"(?<![a-z0-9_.+@-])[a-z0-9_.+-]{1,64}@[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_REDDIT = r"(?<![a-z0-9_])/?"
_ASCII_HANDLE = r"[A-Za-z0-9_]+(?:[.@-][A-Za-z0-9_]+)*"  # with a Mastodon or Bluesky server
_LETTER = r"(?:[a-z0-9_À-\u0dff\u1e00-\u1fff]|\\_)"
# Chinese or Thai may follow a handle with no space, so a change of script ends it.
_ANY_NAME = rf"(?:{_LETTER}+(?:[.-]+{_LETTER}+)*|[^\s@＠,.:;!?()，。：！？]+)"
_ANY_HANDLE = rf"{_ANY_NAME}(?:@[a-z0-9-]+(?:\.[a-z0-9-]+)+)?"
# Of a domain with no path. Only in lower case, as "them.It" is two sentences.
_OTHER_ENDINGS = (
    "|(?-i:ai|app|art|bio|blog|cc|co|dev|edu|fm|gg|gov|info|io|link|me|name|online|page|site|team"
    "|tv|xyz|ar|at|au|be|br|ca|ch|cl|cn|cz|de|dk|es|eu|fi|fr|id|ie|in|it|jp|kr|mx|ng|nl|no|nz|pl"
    "|pt|ro|ru|se|tr|tw|ua|uk|us|za)"
)


def _addresses(link_character: str, link_end: str, handle: str, endings: str = "") -> str:
    path = f"{link_character}*{link_end}"
    bare = rf"{_DOMAIN}(?:[a-z]{{2,24}}/{path}|(?:social|com|org|net{endings})\b(?!\.?[@\w]))"
    return (
        rf"(?P<link>{_SCHEME}{path}|{bare})"
        rf"|(?P<email>{_EMAIL})"
        rf"|(?P<sign>[@＠]|{_REDDIT}u(?:ser)?/)(?P<handle>{handle})"
    )


# The grammar has two alphabets. A model must lose no word, so for it an address is in ASCII. It
# also skips the sign of a retweet, Reddit's forums, and what anonymised corpora hold instead.
ADDRESS = re.compile(
    r"(?:\bRT (?=@))?(?:"
    + _addresses("[!-~]", r"[\w/=#]…?", rf"<\w+>|{_ASCII_HANDLE}")
    + rf"|{_REDDIT}r/\w+|##URL##|\[(?:NAME|URL)\])",
    re.ASCII | re.IGNORECASE,
)
# A pseudonymised export must miss no name, so for it an address is in any script.
ADDRESS_IN_ANY_SCRIPT = re.compile(
    _addresses(r'[^\s<>"]', r"""[^\s<>".,;:!?)\]'’”]""", _ANY_HANDLE, _OTHER_ENDINGS),
    re.IGNORECASE,
)
# A text with none of these signs needs no search. A pattern that starts with one set of characters
# is found fastest.
MAY_HOLD_ADDRESS = re.compile(r"[/@＠#\[.:](?:(?<![.:])|\w)")
# No address holds one of these spaces, and each holds one of these signs.
_BETWEEN_ADDRESSES = re.compile(" (?!@)")
_ADDRESS_SIGN = re.compile(r"[/@＠\[]|##|[.:].")

# Single kinds, for the models that were trained to treat them differently.
LINK = re.compile(f"{_SCHEME}[!-~]*", re.IGNORECASE)
MENTION = re.compile(f"(?<![A-Za-z0-9_])@{_ASCII_HANDLE}")
REDDIT_USER = re.compile(r"(?<![\w/])/?u/[A-Za-z0-9_-]+")
RETWEET = re.compile(r"^\s*RT @\S+")
_STAND_IN = re.compile(r"@<username>|##URL##|<\|\w+\|>|@?\b(?:URL|USER)\b|\[(?:NAME|RELIGION)\]")
ALPHANUMERIC_HASHTAG = re.compile(r"#\w+")

# Python's \w lacks combining marks, which most scripts of South Asia spell with.
HASHTAG = re.compile(
    r"#[^\s#]{0,30}[\u3400-\u9fff][^\s#]{0,30}#"  # Weibo closes its topics
    r"|[#＃][\w\u0300-\u036f\u0610-\u065f\u0900-\u0963\u0970-\u109f\u1780-\u17d3]+"
)


def without_addresses(text: str) -> str:
    """Replace each link, email address and mention by a space."""
    if not MAY_HOLD_ADDRESS.search(text):
        return text
    # The grammar is slow at every character, so it reads only the words that it could match.
    words = _BETWEEN_ADDRESSES.split(text)
    return " ".join([ADDRESS.sub(" ", w) if _ADDRESS_SIGN.search(w) else w for w in words])


def without_stand_ins(text: str) -> str:
    """Replace by a space what anonymised corpora write for a name or a link."""
    may_hold = "<" in text or "[" in text or "URL" in text or "USER" in text
    return _STAND_IN.sub(" ", text) if may_hold else text

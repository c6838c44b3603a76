"""The parts of a post that belong to no language: links, mentions and hashtags."""

import re

# Each branch starts only where a run of its characters starts, which keeps matching linear.
ADDRESS = re.compile(
    r"""
      (?:https?://|www\.)[!-~]*[\w/=#]…?               # a link
    | (?<![\w.+-])[\w.+-]+
      (?: @[\w-]+(?:\.[\w-]+)+                         # an email address
        | \.[a-z]{2,6}/[!-~]*[\w/=]…?                  # a link with no scheme
        | \.(?:com|org|net)\b )
    | (?:\bRT\ )?@(?:<\w+>|\w+(?:[.@-]\w+)*)           # a mention, on any server
    | (?<![\w/])/?[ur]/\w+                             # Reddit's users and forums
    | \#\#URL\#\# | \[(?:NAME|URL)\]                   # what anonymised corpora hold instead
    """,
    re.VERBOSE | re.ASCII | re.IGNORECASE,
)
_MAY_HOLD_ADDRESS = re.compile(r"[/@#\[]|\.[A-Za-z]")

# Python's \w lacks combining marks, which most scripts of South Asia spell with.
HASHTAG = re.compile(
    r"#[^\s#]{0,30}[\u3400-\u9fff][^\s#]{0,30}#"  # Weibo closes its topics
    r"|[#＃][\w\u0300-\u036f\u0610-\u065f\u0900-\u0963\u0970-\u109f\u1780-\u17d3]+"
)


def without_addresses(text: str) -> str:
    """Replace each link, email address and mention by a space."""
    return ADDRESS.sub(" ", text) if _MAY_HOLD_ADDRESS.search(text) else text

"""What each platform and collection tool writes. One module a format."""

from collections.abc import Sequence
from typing import Any, Protocol

from emoglot.corpus.platforms import (
    bluesky,
    brandwatch,
    crowdtangle,
    discord,
    emoglot_export,
    fourcat,
    mastodon,
    meta_content_library,
    meta_download,
    minet,
    qualtrics,
    reddit,
    slack,
    telegram,
    tiktok,
    twarc_csv,
    twint,
    twitter_v1,
    twitter_v2,
    weibo_search,
    x_graphql,
    youtube,
    zeeschuimer,
)
from emoglot.corpus.platforms.common import Item


class Platform(Protocol):
    NAME: str
    MARKS: frozenset[str]  # `read` is tried on records that have any of these fields

    def read(self, record: dict[str, Any]) -> Sequence[Item] | None:
        """Return what the record holds, or None if it is not this platform's."""


PLATFORMS: tuple[Platform, ...] = (
    zeeschuimer,
    twitter_v1,
    twitter_v2,
    x_graphql,
    reddit,
    bluesky,
    mastodon,
    telegram,
    youtube,
    tiktok,
    discord,
    slack,
    crowdtangle,
    meta_download,
)
MARKS = frozenset[str]().union(*(platform.MARKS for platform in PLATFORMS))

PRESETS = (
    emoglot_export.PRESET,
    twarc_csv.PRESET,
    fourcat.PRESET,
    brandwatch.PRESET,
    crowdtangle.PRESET,
    meta_content_library.PRESET,
    meta_download.PRESET,
    discord.PRESET,
    twint.PRESET,
    weibo_search.PRESET,
    *qualtrics.PRESETS,
    *tiktok.PRESETS,
    minet.PRESET,
    minet.REDDIT_POSTS,
    reddit.SUBMISSIONS,
    reddit.COMMENTS,
)

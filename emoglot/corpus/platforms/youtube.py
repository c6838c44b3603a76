"""YouTube's comments: yt-dlp, youtube-comment-downloader and the Data API."""

import html
import re
from typing import Any

from emoglot.corpus.platforms.common import Item, Skipped, child, each, make_post, scalars
from emoglot.posts import Post

NAME = "YouTube"
MARKS = frozenset({"comments", "extractor", "time_parsed", "votes", "snippet"})
_USED = {"id", "cid", "text", "author", "timestamp", "time_parsed"}


def read(record: dict[str, Any]) -> list[Item] | None:
    if "cid" in record and "text" in record:
        return [_comment(record, None)]
    if snippet := child(record, "snippet"):
        if "topLevelComment" in snippet:
            replies = child(record, "replies").get("comments", [])
            return each([snippet["topLevelComment"], *replies], _from_api)
        return [_from_api(record)] if "textDisplay" in snippet else None
    comments = record.get("comments")
    first = comments[0] if isinstance(comments, list) and comments else None
    is_video = "extractor" in record or "webpage_url" in record
    if isinstance(first, dict) and record.keys().isdisjoint({"text", "body"}):
        if is_video or first.keys() >= {"text", "author", "timestamp"}:
            return each(comments or (), lambda comment: _comment(comment, record.get("id")))
    elif is_video and "formats" in record:
        return [Skipped("a video with no comments; yt-dlp saves them with --write-comments")]
    return None


def _comment(comment: dict[str, Any], video: Any) -> Post:
    return make_post(
        comment.get("cid") or comment.get("id"),
        comment["text"],
        comment.get("timestamp") or comment.get("time_parsed"),
        comment.get("author"),
        None,
        {"video_id": video, **scalars(comment, _USED)},
    )


def _from_api(comment: dict[str, Any]) -> Post:
    snippet = comment["snippet"]
    text = snippet.get("textOriginal") or html.unescape(
        re.sub(r"<[^<>]*>", "", snippet["textDisplay"].replace("<br>", "\n"))
    )
    extra = {name: snippet.get(name) for name in ("videoId", "parentId", "likeCount")}
    date, author = snippet.get("publishedAt"), snippet.get("authorDisplayName")
    return make_post(comment.get("id"), text, date, author, None, extra)

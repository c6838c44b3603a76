"""The usual names of columns, best first. For the text, the names in one group are equals."""

import re
import unicodedata
from functools import lru_cache


def key(name: str) -> str:
    """Return a name without case, accents, spaces or punctuation, dots excepted."""
    return _key(name[:200])


@lru_cache(maxsize=4096)
def _key(name: str) -> str:
    return re.sub(r"[^\w.]|_", "", unicodedata.normalize("NFKD", name).casefold())


def _keys(names: str) -> tuple[str, ...]:
    return tuple(key(name) for name in names.split())


BODIES = (
    _keys("full_text"),
    _keys("text tweet comment body message"),
    _keys("text_original raw_content tweet_text comment_text comment_body message_text post_text"),
    _keys(
        "content contents selftext post caption review review_text sentence utterance tweets "
        "tweet_content post_content post_body status_text text_display texts comments messages "
        "texto texte testo tekst teks текст mensaje mensagem comentario commentaire commento "
        "kommentar komentar nachricht contenido conteudo contenu inhalt сообщение комментарий "
        "内容 文本 正文 微博正文 微博内容 评论 评论内容 本文 テキスト 내용 النص"
    ),
)
DESCRIPTIONS = _keys("description snippet video_description")
TITLES = _keys("title headline")
TEXTS = (*BODIES, DESCRIPTIONS, TITLES)
# Texts that a title belongs to. Beside a comment or a tweet, a title is something else's.
TITLED = _keys(
    "body text content contents selftext post post_text post_body post_content message review "
    "review_text description texto texte testo tekst текст contenido conteudo contenu inhalt "
    "内容 正文 本文 내용"
)
BODY_KEYS = frozenset(name for equals in BODIES for name in equals)
TEXT_KEYS = frozenset(name for equals in TEXTS for name in equals)

OTHERS = {
    "id": _keys(
        "id_str id tweet_id status_id comment_id message_id post_id text_id review_id doc_id "
        "resource_id uri cid uuid guid"
    ),
    "date": _keys(
        "created_at created_utc timestamp_utc unix_timestamp datetime timestamp date created "
        "creation_time created_time create_time published_at published posted_at posted "
        "post_date tweet_created tweet_date date_posted date_created creation_date publish_date "
        "sent_at published_date video_timestamp createTimeISO timestamp_ms datestamp fecha "
        "datum tanggal дата 发布时间 日期 time"
    ),
    "author": _keys(
        "author screen_name user_screen_name username handle author.username user.screen_name "
        "user.username author.handle author_handle author_username author_name author.name user "
        "user.name author_display_name authorMeta.name authorMeta/name from sender sender_name "
        "autor auteur autore usuario автор 用户昵称 author_id user_id"
    ),
    "language": _keys("language lang language_code lang_code iso_language_code idioma sprache"),
}
KNOWN_KEYS = TEXT_KEYS.union(*OTHERS.values())

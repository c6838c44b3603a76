"""The words that WhatsApp puts into a chat's export under a person's name."""

import re

_MARK = "\u200e"  # an iPhone writes this invisible character before all such words
# Android does not, so there they are known by their shape, or else by language.
_PLACEHOLDER = re.compile(
    r"<(?![\da-z])(?:[^<>\n]{1,30} [^<>\n]{1,80}|[^\x00-\x7f]{4,30})>(?:\n|$)"
)
_FILE = r"[^\n]{1,200}\.[a-z][a-z0-9]{1,4}"
_ATTACHED = re.compile(rf"{_FILE}\u200f? ?[(（][^\d()\n]{{2,30}}[)）](?:\n|$)")
_DOCUMENT = re.compile(rf"{_FILE}(?: • [^\n]*)?")
_ATTACHED_WORDS = re.compile(
    r"-WA\d|attach|angeh|joint|adjunt|anex|allegat|bijgev|terlamp|ekli|[^\x00-\x7f]"
)
_EDITED = re.compile(
    r" ?(?:\u200e<[^<>\n]{1,60}>|<[^<>\n]{0,30}"
    r"(?:edit|bearbeitet|modifi|bewerkt|düzenlendi|изменено|تعديل|编辑|編輯)[^<>\n]{0,30}>)\Z"
)
_OTHERS = re.compile(
    r"null|missed (?:group )?(?:voice|video) call|live location shared|waiting for this message"
    r"|verpasster (?:sprach|video)anruf|live-standort wird geteilt"
    r"|[^\n:]{1,20}: https://maps\.google\.com/\?q=[-\d.,]+"
)
_DELETED = frozenset(
    """this message was deleted|you deleted this message|message deleted
    |diese nachricht wurde gelöscht|du hast diese nachricht gelöscht
    |ce message a été supprimé|vous avez supprimé ce message
    |se eliminó este mensaje|este mensaje fue eliminado|eliminaste este mensaje
    |mensagem apagada|esta mensagem foi apagada|essa mensagem foi apagada|você apagou esta mensagem
    |questo messaggio è stato eliminato|hai eliminato questo messaggio
    |dit bericht is verwijderd|je hebt dit bericht verwijderd|u hebt dit bericht verwijderd
    |pesan ini telah dihapus|pesan ini dihapus|anda menghapus pesan ini
    |bu mesaj silindi|bu mesajı sildiniz|данное сообщение удалено|вы удалили данное сообщение
    |تم حذف هذه الرسالة|لقد حذفت هذه الرسالة""".replace("\n    ", "").split("|")
)


def typed_text(body: str, is_iphone: bool, has_attachment: bool) -> str | None:
    """Return what the person typed, "" if they deleted it, or None if they typed nothing.

    An iPhone shows an attachment by a mark at the start of the line.
    """
    bare = body.lstrip(_MARK + "\u200f")
    phrase = bare.rstrip(". ").lower()
    if phrase in _DELETED:
        return ""
    if _OTHERS.fullmatch(phrase) or (is_iphone and body.startswith(_MARK) and bare[:1] != "@"):
        return None
    if is_iphone and has_attachment and _MARK in body:
        caption = _EDITED.sub("", body.partition(_MARK)[0]).rstrip()
        return None if _DOCUMENT.fullmatch(caption.removesuffix(" •")) else caption or None
    attached = _ATTACHED.match(bare)
    found = attached if attached and _ATTACHED_WORDS.search(attached[0]) else None
    if found := found or _PLACEHOLDER.match(bare) or re.match(r"<[^<>:\n]{1,30}: [^<>\n]+>$", bare):
        caption = bare[found.end() :]
        # A document's caption is by default its own name.
        return None if found[0].startswith(caption) else _EDITED.sub("", caption)
    return _EDITED.sub("", body) if body.endswith(">") else body

"""Characters that a collector's script saved as escapes."""

import re
import unicodedata

from emoglot.corpus.cleaning import clean_text

# R writes a character that its locale lacks as <U+0001F62D>, and a byte as <f0>. On Windows,
# the later bytes of a character come as <U+009F>.
_R_BYTES = re.compile(r"<[c-f][0-9a-f]>(?:<[89a-f][0-9a-f]>|<U\+00[89AB][0-9A-F]>)+")
_R_CHARACTER = re.compile(r"<U\+([0-9A-F]{4}|000[0-9A-F]{5}|0010[0-9A-F]{4})>")
_PYTHON_BYTES = re.compile(r"""b(['"])((?:(?!\1)[ -\[\]-~]|\\[nrt\\']|\\x[0-9a-f]{2})*)\1""")


def decode_escapes(text: str) -> str:
    """Undo R's escapes, and Python's b'...'. Whatever is not a valid escape stays as it is."""
    if found := _PYTHON_BYTES.fullmatch(text):
        text = from_latin1(found[2].encode().decode("unicode_escape"))
    text = _R_BYTES.sub(_from_r_bytes, text)
    return clean_text(_R_CHARACTER.sub(lambda found: chr(int(found[1], 16)), text))


def from_latin1(text: str) -> str:
    """Decode UTF-8 whose bytes were each saved as one character. Other text is returned as is."""
    try:
        return unicodedata.normalize("NFC", text).encode("latin-1").decode()
    except UnicodeError:
        return text


def _from_r_bytes(found: re.Match[str]) -> str:
    data = bytes.fromhex("".join(re.findall(r"(..)>", found[0])))
    try:
        return data.decode(errors="surrogatepass")  # twitteR saved an emoji as two surrogates
    except UnicodeDecodeError:
        return found[0]

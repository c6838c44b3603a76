"""The languages of the default model."""

from collections.abc import Iterable

# Those of the encoder's own training, by its model card.
_FLUENT = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nb nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
FLUENT = frozenset(_FLUENT.split())
# The encoder learns so little of these that two of its blocks do as well as twelve: the bag reads.
LIGHT = frozenset({"am", "ha", "ig", "om", "rw", "so", "ti", "tt", "vmw", "yo"})

# A language with a bag -> the sources that it is fitted on. Short posts in the dialects of the
# Maghreb are often identified as plain Arabic. English, German and Spanish have none: on dev it
# gained nothing there, and lost on posts from other sources.
BAG_SOURCES = {
    "af": ("afr",),
    "am": ("amh",),
    "ar": ("arq", "ary"),
    "arq": ("arq",),
    "ary": ("ary",),
    "ha": ("hau",),
    "hi": ("hin",),
    "ig": ("ibo",),
    "mr": ("mar",),
    "om": ("orm",),
    "pcm": ("pcm",),
    "pt": ("ptbr", "ptmz"),
    "ro": ("ron",),
    "ru": ("rus",),
    "rw": ("kin",),
    "so": ("som",),
    "su": ("sun",),
    "sv": ("swe",),
    "sw": ("swa",),
    "ti": ("tir",),
    "tt": ("tat",),
    "uk": ("ukr",),
    "vmw": ("vmw",),
    "yo": ("yor",),
    "zh": ("chn",),
}
COVERED = tuple(sorted(FLUENT | BAG_SOURCES.keys()))
TRAINED_SOURCES = BAG_SOURCES | {"de": ("deu",), "en": ("eng", "goemotions"), "es": ("esp",)}


def sources(languages: Iterable[str]) -> set[str]:
    """Return the source of every example in these languages."""
    return {source for code in languages for source in (code, *TRAINED_SOURCES.get(code, ()))}

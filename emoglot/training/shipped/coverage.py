"""The languages of the shipped pipelines."""

from emoglot.hub.encoders import MINILM_LANGUAGES

# A language with a bag of n-grams -> BRIGHTER's languages that the bag is fitted on. Short posts
# in the dialects of the Maghreb are often identified as plain Arabic. English, German and Spanish
# have none: on dev it gained nothing there, and lost on posts from other sources.
_OWN_BAG = "af am arq ary ha hi ig mr om pcm pt ro ru rw so su sv sw ti tt uk vmw yo zh"
BAGS = {code: (code,) for code in _OWN_BAG.split()} | {"ar": ("arq", "ary")}
COVERED = tuple(sorted(MINILM_LANGUAGES | BAGS.keys() | {"bn"}))

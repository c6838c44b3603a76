"""The pretrained encoders that emoglot itself uses."""

from emoglot.hub.reference import ModelRef

MINILM = ModelRef(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
)
XLM_R_LARGE = ModelRef("FacebookAI/xlm-roberta-large", "c23d21b0620b635a76227c604d44e43a9f0ee389")
# The languages that MiniLM was trained on, by its model card.
_LANGUAGES = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr "
    "ms my nl no pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
MINILM_LANGUAGES = frozenset(_LANGUAGES.split())

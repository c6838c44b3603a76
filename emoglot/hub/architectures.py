"""The architectures that are converted for CTranslate2. Any other runs under torch."""

from typing import Literal, NamedTuple


class Family(NamedTuple):
    loader: str  # CTranslate2's class for the body
    # The classification layers that read the first token's state: linear, activation, linear.
    hidden: str
    activation: Literal["tanh", "relu"]
    output: str


_ROBERTA = Family("RobertaLoader", "classifier.dense", "tanh", "classifier.out_proj")

# By the `model_type` of config.json.
FAMILIES = {
    "bert": Family("BertLoader", "bert.pooler.dense", "tanh", "classifier"),
    "distilbert": Family("DistilBertLoader", "pre_classifier", "relu", "classifier"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
}

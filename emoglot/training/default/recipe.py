"""The default model, from the public data to a pipeline folder."""

import functools
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer

from emoglot.models.pipeline_folder import read_pipeline
from emoglot.models.trained_head import HeadSettings
from emoglot.training.adapter import tuned_tensors
from emoglot.training.default.data import LABELS, brighter, goemotions, news
from emoglot.training.default.head import complete, fit_bags, read
from emoglot.training.default.languages import BAG_SOURCES, FLUENT
from emoglot.training.default.made import written
from emoglot.training.default.tuning import tune
from emoglot.training.encoder import TrainableEncoder
from emoglot.training.output import CARD_FILE, building, write_pipeline
from emoglot.training.overlap import save_seen
from emoglot.training.settings import DefaultSettings

_WINDOW_PENALTY = 0.3
_CARD = """# emoglot's default model

Made by `emoglot train default`. Its scores and limits are in emoglot's docs/model-card.md.

It was trained on BRIGHTER and EthioEmo, whose authors allow research use only and forbid
commercial use without their approval; on GoEmotions (CC BY 4.0); on NTREX-128 (CC BY-SA 4.0);
and on model-written examples. Those terms apply to these weights.
"""


def train_default(
    data: Path, target: Path, settings: DefaultSettings, device: str = "auto"
) -> None:
    """Write the pipeline folder at `target`. No test split is read."""
    public = brighter(data, "train") + goemotions(data, "train")
    made = written("train") + news(data, "train")
    # Thinned, so that they do not outweigh BRIGHTER's dev sets of one or two hundred posts.
    labelled = brighter(data, "dev") + goemotions(data, "dev")[::20] + news(data, "dev")[::10]
    dev = labelled + written("dev")
    encoder = TrainableEncoder(settings.encoder, "mean_max", settings.max_tokens, "emoglot", device)

    with building(target, [settings, encoder.identity(), public, made]) as (work, folder):
        layer = tune(encoder, public, data, work / "encoder.pt", settings.passes, settings.seed)
        weight, bias = (t.unflatten(0, (3, -1)).numpy() for t in tuned_tensors(layer).values())
        write = functools.partial(
            write_pipeline,
            folder,
            encoder,
            {name: tensor.half() for name, tensor in tuned_tensors(encoder.model).items()},
            name="default",
            labels=LABELS,
            languages=tuple(sorted(FLUENT | BAG_SOURCES.keys())),
        )
        write({}, HeadSettings())  # enough for the stages that come before the head
        embedded = read(read_pipeline(folder), dev, device)

        vocabulary = _vocabulary(encoder.folder)
        bags = fit_bags(public + made, encoder.tokenizer, vocabulary)
        plain = np.arange(len(dev)) >= len(labelled)
        head = complete(weight, bias, bags, vocabulary, dev, plain, embedded)
        write(head, HeadSettings(languages=tuple(bags), window_penalty=_WINDOW_PENALTY))
        save_seen(folder, [example.text for example in public + made + dev])
        (folder / CARD_FILE).write_text(_CARD, encoding="utf-8")


def _vocabulary(folder: Path) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    return [token.lower().replace("\n", " ") for token in tokens]

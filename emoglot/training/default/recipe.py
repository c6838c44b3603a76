"""The shipped pipelines, from the public data to one folder."""

import functools
from pathlib import Path

from transformers import AutoTokenizer

from emoglot.datasets.overlap import save_seen
from emoglot.training.default.assembly import Assembly
from emoglot.training.default.corpora import read_corpora
from emoglot.training.default.encoders import Trainer
from emoglot.training.default.head import fit_bags
from emoglot.training.default.languages import BAG_SOURCES, COVERED, FLUENT, LIGHT
from emoglot.training.output import CARD_FILE, building
from emoglot.training.recipes import DefaultSettings
from emoglot.training.trainable import TrainableEncoder

_CARD = """# emoglot's own pipelines

Made by `emoglot train default`. Their scores and limits are in emoglot's docs/model-card.md.

They were trained on BRIGHTER and EthioEmo, whose authors allow research use only and forbid
commercial use without their approval; on GoEmotions (CC BY 4.0); on NTREX-128 (CC BY-SA 4.0);
and on model-written examples. Those terms apply to these weights.
"""


def train_default(
    data: Path, target: Path, settings: DefaultSettings, device: str = "auto"
) -> None:
    """Write `default` at `target`, with `fast.json` and `accurate.json` beside its definition."""

    def load(name: str, prefix: str = "encoder") -> TrainableEncoder:
        return TrainableEncoder(name, "mean_max", settings.max_tokens, "emoglot", device, prefix)

    corpora = read_corpora(data, settings.without)
    encoder = load(settings.encoder)
    large = load(settings.accurate_encoder, "accurate-encoder") if settings.variants else None
    identity = [settings, encoder.identity(), large and large.identity(), corpora.train]

    with building(target, identity) as (work, folder):
        trainer = Trainer(corpora, work, settings.seed)
        tuned = trainer.main(encoder)
        vocabulary = _vocabulary(encoder.folder)
        bags = fit_bags(corpora.train, encoder.tokenizer, vocabulary)
        assembly = Assembly(folder, corpora, bags, vocabulary, device)
        light_languages = LIGHT & bags.keys()
        others = set(COVERED) - light_languages

        main, routes = assembly.add("", tuned, others), {}
        if light_languages:
            light = assembly.add("light-", trainer.light(load(settings.encoder)), light_languages)
            routes = dict.fromkeys(light_languages, light)
        assembly.define("default", main, routes)

        if large:
            pruned = trainer.fast(tuned, functools.partial(assembly.embed, main.encoder))
            assembly.define("fast", assembly.add("fast-", pruned, others), routes)
            accurate = assembly.add(
                "accurate-", trainer.accurate(large), FLUENT - BAG_SOURCES.keys()
            )
            assembly.define("accurate", accurate, dict.fromkeys(BAG_SOURCES, main) | routes)

        save_seen(folder, [example.text for example in corpora.train + corpora.dev])
        (folder / CARD_FILE).write_text(_CARD, encoding="utf-8")


def _vocabulary(folder: Path) -> list[str]:
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    tokens = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    return [token.lower().replace("\n", " ") for token in tokens]

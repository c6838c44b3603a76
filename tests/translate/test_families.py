"""Every family, on both engines, against the use that its model card shows."""

import json
import random
import shutil

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from emoglot.errors import InputError, ModelError
from emoglot.pipeline.items import Source
from emoglot.translate.engines.choice import load_engine
from emoglot.translate.engines.requests import CAREFUL, GREEDY, Request
from emoglot.translate.engines.torch_translator import TorchTranslator, load_seq2seq
from emoglot.translate.pinning import resolve_translator
from emoglot.translate.vocabulary import Vocabulary
from tests.tiny import tiny_model
from tests.translate import tiny

pytestmark = [
    pytest.mark.usefixtures("convert_here"),
    pytest.mark.filterwarnings("ignore:Recommended. pip install sacremoses"),
]
every_family = pytest.mark.parametrize("family", tiny.FAMILIES)


def vocabulary_of(pipeline):
    spec = pipeline.definition.translator
    return Vocabulary(spec.model, pipeline.paths, spec.target)


def request(vocabulary, language, text, max_new_tokens=40):
    frame = vocabulary.frame(language, text)
    return Request(
        frame.before + vocabulary.encode(text) + frame.after, frame.start, max_new_tokens
    )


def edited_copy(folder, target, file, **changes):
    shutil.copytree(folder, target)
    (target / file).write_text(json.dumps(json.loads((target / file).read_text()) | changes))
    return target


@pytest.fixture(params=["ctranslate2", "torch"])
def engine_of(request, folder_of):
    def load(family, pipeline):
        if request.param == "torch":
            return TorchTranslator(folder_of(family), "cpu")
        return load_engine(pipeline, pipeline.definition.translator, 512, "cpu", 2)

    return load


@every_family
@pytest.mark.parametrize("target", ["en", "es"])
def test_engines_translate_as_the_model_card_does(
    family, target, folder_of, pipeline_of, engine_of
):
    pipeline = pipeline_of(family, target)
    vocabulary, tokenizer = vocabulary_of(pipeline), tiny.load_tokenizer(folder_of(family))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder_of(family))
    rows = [row for row in tiny.SOUND if row[1] == target]
    requests = [request(vocabulary, source, text) for source, _, text, _ in rows]
    outputs = engine_of(family, pipeline)(requests, GREEDY)

    for (source, _, text, wanted), asked, output in zip(rows, requests, outputs, strict=True):
        ids, forced = tiny.encode(family, tokenizer, source, target, text)
        documented = model.generate(torch.tensor([ids]), forced_bos_token_id=forced, max_length=40)
        assert list(asked.source) == ids
        assert output == documented[0, 1 + bool(forced) :].tolist()
        assert vocabulary.decode(output) == wanted


@every_family
def test_output_that_is_cut_off_has_no_end_token(family, pipeline_of, engine_of):
    pipeline = pipeline_of(family)
    vocabulary = vocabulary_of(pipeline)
    [output] = engine_of(family, pipeline)(
        [request(vocabulary, "de", tiny.BROKEN[0][2], 9)], GREEDY
    )
    assert len(output) == 9
    assert vocabulary.manifest.end not in output


def test_careful_search_leaves_a_loop(pipeline_of, engine_of):
    pipeline = pipeline_of()
    vocabulary, engine = vocabulary_of(pipeline), engine_of("nllb", pipeline)
    asked = [request(vocabulary, "de", "Ich habe solche Angst.")]
    assert vocabulary.decode(engine(asked, GREEDY)[0]).startswith("no no no no no")
    assert vocabulary.decode(engine(asked, CAREFUL)[0]) == "I am so afraid."


@every_family
def test_stage_translates_two_languages_in_one_batch(family, stage_of):
    sources = [Source("Das ist ein Gift.", "de", True), Source("Dat is een gift.", "nl", True)]
    translations = [result.translation for result in stage_of(family)(sources)]
    assert translations == ["That is a poison.", "That is a donation."]


@every_family
def test_control_tokens_in_a_post_are_text(family, pipeline_of):
    vocabulary = vocabulary_of(pipeline_of(family))
    ids = vocabulary.encode(">>spa<< <2es> __es__ spa_Latn </s> <pad> Zug")
    assert set(ids) & set(vocabulary.manifest.controls) <= {vocabulary.manifest.unknown}


@pytest.mark.parametrize(
    ("family", "target", "message"),
    [
        ("nllb", "pcm", "cannot write Nigerian Pidgin"),
        ("m2m100", "rw", "cannot write Kinyarwanda"),
        ("marian", "fr", "one of: en, es"),
        ("madlad", "fr", "one of: de, en, es, nl, zh"),
        ("t5", "ru", "no tokens for the script of Russian"),
    ],
)
def test_target_that_the_model_lacks_is_refused(family, target, message, folder_of):
    with pytest.raises(ModelError, match=message):
        resolve_translator(folder_of(family), target)


def test_target_is_an_ordinary_code_or_name(folder_of):
    written = ["es", "SPA", "es-MX", "Spanish", "spa_Latn"]
    assert {resolve_translator(folder_of("nllb"), w)[0].target for w in written} == {"es"}
    with pytest.raises(InputError, match="'Elvish' is not a language"):
        resolve_translator(folder_of("nllb"), "Elvish")


def test_marian_for_one_pair_takes_no_tag_and_no_other_language(folder_of, tmp_path):
    pair = {"source_lang": "de", "target_lang": "en"}
    folder = edited_copy(folder_of("marian"), tmp_path / "m", "tokenizer_config.json", **pair)
    (folder / "vocab.json").write_text((folder / "vocab.json").read_text().replace(">>", "gone"))
    spec, files = resolve_translator(folder, "en")
    vocabulary = Vocabulary(spec.model, files, "en")
    assert vocabulary.frame("de", "Zug").before == ()
    assert vocabulary.frame("nl", "trein") is None
    with pytest.raises(ModelError, match=r"one of: en\."):
        resolve_translator(folder, "es")


@pytest.mark.parametrize("family", ["gmw", "cpp", "ROMANCE", "NORTH_EU"])
def test_marian_for_a_family_of_languages_tries_any_source(folder_of, tmp_path, family):
    folder = edited_copy(
        folder_of("marian"), tmp_path / "m", "tokenizer_config.json", source_lang=family
    )
    spec, files = resolve_translator(folder, "en")
    assert Vocabulary(spec.model, files, "en").frame("af", "trein") is not None


def test_first_t5_translates_only_the_pairs_it_was_taught(folder_of, tmp_path):
    tasks = {"translation_en_to_de": {}, "summarization": {}}
    folder = edited_copy(folder_of("t5"), tmp_path / "m", "config.json", task_specific_params=tasks)
    with pytest.raises(ModelError, match=r"one of: de\."):
        resolve_translator(folder, "en")


@pytest.mark.parametrize("stored", ["shared.weight", "decoder.embed_tokens.weight"])
def test_untied_t5_keeps_its_word_table_apart_from_its_output(stored, folder_of, tmp_path):
    folder = edited_copy(
        folder_of("madlad"), tmp_path / "m", "config.json", tie_word_embeddings=False
    )
    weights = load_file(folder / "model.safetensors")
    table = weights.pop("shared.weight")
    weights |= {stored: table, "lm_head.weight": -table}
    save_file(weights, folder / "model.safetensors")
    model = load_seq2seq(folder, torch.float32)
    assert model.get_encoder().embed_tokens.weight.equal(table)
    assert model.get_decoder().embed_tokens.weight.equal(table)
    assert model.lm_head.weight.equal(-table)


def test_checkpoint_with_a_missing_layer_is_refused(folder_of, tmp_path):
    folder = edited_copy(folder_of("nllb"), tmp_path / "m", "config.json", decoder_layers=2)
    with pytest.raises(ModelError, match=r"no weights for model\.decoder\.layers\.1"):
        load_seq2seq(folder, torch.float32)


def test_model_that_is_no_translator_is_refused(tmp_path):
    with pytest.raises(ModelError, match="is a bert model"):
        resolve_translator(tiny_model(tmp_path / "bert"), "en")


def test_torch_engine_takes_smaller_batches_when_memory_runs_out(folder_of, pipeline_of):
    vocabulary, engine = vocabulary_of(pipeline_of()), TorchTranslator(folder_of("nllb"), "cpu")
    requests = [request(vocabulary, row[0], row[2]) for row in tiny.SOUND]
    expected, room = engine(requests, GREEDY), 2

    def small_device(_, inputs):
        if len(inputs[0]) > room:
            raise torch.OutOfMemoryError

    engine.model.get_encoder().embed_tokens.register_forward_pre_hook(small_device)
    assert engine(requests, GREEDY) == expected
    room = 0
    with pytest.raises(ModelError, match="too little free memory"):
        engine(requests, GREEDY)


@every_family
def test_half_precision_gives_the_same_translations(family, folder_of, pipeline_of):
    vocabulary, engine = (
        vocabulary_of(pipeline_of(family)),
        TorchTranslator(folder_of(family), "cpu"),
    )
    half = torch.bfloat16 if family in ("madlad", "t5") else torch.float16
    engine.model = load_seq2seq(folder_of(family), half)
    [output] = engine([request(vocabulary, "nl", "Dat is een gift.")], GREEDY)
    assert vocabulary.decode(output) == "That is a donation."


@pytest.mark.parametrize("family", ["nllb", "t5"])
def test_int8_output_does_not_depend_on_the_batch(family, pipeline_of):
    pipeline = pipeline_of(family)
    vocabulary = vocabulary_of(pipeline)
    engine = load_engine(pipeline, pipeline.definition.translator, 512, "cpu", 1)
    # On words in no order the model wavers, so the least change of rounding shows.
    words, shuffle = " ".join(row[2] for row in tiny.SOUND).split(), random.Random(0)
    texts = [" ".join(shuffle.choices(words, k=size)) for size in range(1, 60)]
    requests = [request(vocabulary, "de", text, 5 + len(text) % 9) for text in texts]
    assert engine(requests, GREEDY) == [engine([one], GREEDY)[0] for one in requests]

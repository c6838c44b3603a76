import pytest
from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M100
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

from emoglot.translate.model_codes import Codes, code_language


def test_every_published_code_names_a_language():
    assert [code for code in [*NLLB, *M2M100["m2m100"]] if not code_language(code)] == []


def test_ordinary_codes_find_nllb_s_usual_variety_and_script():
    wanted = {
        "sq": "als_Latn", "ar": "arb_Arab", "ary": "ary_Arab", "zh": "zho_Hans", "fa": "pes_Arab",
        "no": "nob_Latn", "tl": "tgl_Latn", "sw": "swh_Latn", "om": "gaz_Latn", "ps": "pbt_Arab",
        "ms": "zsm_Latn", "id": "ind_Latn", "az": "azj_Latn", "ku": "kmr_Latn", "ja": "jpn_Jpan",
        "mg": "plt_Latn", "lv": "lvs_Latn", "ne": "npi_Deva", "pcm": None, "vmw": None, "arq": None,
    }  # fmt: skip
    assert {language: Codes(NLLB).for_target(language) for language in wanted} == wanted


@pytest.mark.parametrize(
    ("language", "text", "code"),
    [
        ("zh", "这个问题让我很难过", "zho_Hans"),
        ("zh", "這個問題讓我很難過", "zho_Hant"),
        ("ace", "lon galak", "ace_Latn"),
        ("ace", "لون ڬالق", "ace_Arab"),
        ("arq", "واش راك", "arb_Arab"),
        ("pcm", "how you dey", None),
    ],
)
def test_source_code_follows_the_script_of_the_text(language, text, code):
    assert Codes(NLLB).for_source(language, text) == code


def test_plain_code_is_preferred_to_a_regional_one():
    codes = Codes(["es_MX", "es", "pob", "por", "cmn_Hant", "cmn_Hans"])
    assert [codes.for_target(code) for code in ("es", "pt", "zh")] == ["es", "por", "cmn_Hans"]

"""The posts are model-written."""

import tomllib

import pytest

from emoglot.languages.codes import normalise_language
from emoglot.languages.features import words
from emoglot.languages.identifier import Identifier
from emoglot.languages.relatives import WORDS_FILE
from emoglot.pipeline.items import Prepared, Source
from emoglot.translate.statuses import Prepare

LOW_GERMAN = "Ik bün vundaag so trurig, mien Hund is doot bleven un ik heff em so leef hatt"
RELATIVES = [
    ("nds", LOW_GERMAN),
    ("nds", "Dat Weder is hüüt bannig schöön un ik frei mi so"),
    ("nds", "Wi hebbt keen Tiet mehr, dat is mi allens to veel"),
    ("nds", "Ik weet nich, wat ik doon schall, ik heff so grote Angst"),
    ("nds", "Moin, wo geiht di dat? Mi geiht dat goot"),
    ("gsw", "Ich bi hüt so truurig, es isch eifach nöd guet gsi"),
    ("bar", "I hob heid koa Zeit, des is ma wieda zvui"),
    ("li", "Ich höb vandaag gein zin, mer 't is ouch neet zoe erg"),
    ("sco", "I dinnae ken whit tae dae aboot it, I cannae sleep"),
    ("ast", "La xente nun ye mala, pero güei toi triste por eso"),
    ("nap", "Nun ce 'a faccio cchiù, aggio perso tutte cose pecché nisciuno me sente"),
    ("scn", "Sugnu troppu cuntentu picchì oji vinni me figghiu"),
    ("szl", "Jo żech je dzisio fest smutny, bo mi żodyn niy pedzioł, kaj iść"),
    ("yi", "איך בין זייער צופֿרידן הײַנט, דאָס איז אַ גוטער טאָג"),
    ("ceb", "Nalipay kaayo ko karon kay nindot ang adlaw"),
    ("bho", "हमार मन आज बहुते खराब बा, केहू बात नइखे करत"),
]
HOSTS = [
    ("nl", "ok ik ben er di weer, ik weet niet of dat goed gaat hoor"),
    ("nl", "Ik heb vandaag geen tijd, op het werk is het veel te druk met al dat gedoe"),
    ("af", "Ek sien jou môre by my ma se huis, dit gaan lekker wees"),
    ("de", "Moin, ich hab heut echt keine Zeit, is mir alles n bissl zu viel"),
    ("en", "Spent a wee while in Glasgow and now I can't stop saying cannae to my friends"),
    ("ca", "Els meus amics són persones que fan coses molt boniques"),
    ("ur", "اے میرے دوست اس نے مجھے کتاب دی اور کہا واپس دے دو"),
]


@pytest.fixture(scope="module")
def identify():
    return Identifier()


@pytest.mark.parametrize(("language", "post"), RELATIVES + HOSTS)
def test_a_language_is_told_from_its_close_relative(identify, language, post):
    assert identify([post])[0].reported == language


def test_low_german_is_not_scored_as_dutch(identify):
    sources = [Source(LOW_GERMAN), Source(LOW_GERMAN, "nl"), Source(LOW_GERMAN, "nl", certain=True)]
    alone, hinted, told = Prepare(identify, ["nl", "de"])(sources)
    assert (alone.status, alone.language) == ("unsupported_language", "nds")
    assert (hinted, told) == (Prepared("ok", None, "nds"), Prepared("ok", None, "nl"))


def test_the_lists_are_spelt_as_the_identifier_reads(identify):
    for language, lists in tomllib.loads(WORDS_FILE.read_text(encoding="utf-8")).items():
        assert normalise_language(language) == language
        assert language == "ar" or language not in identify.languages  # Arabic lacks only a script
        for guesses, listed in lists.items():
            assert set(guesses.split()) <= set(identify.languages)
            assert [words(f"{word} ab") for word in listed.split()] == [
                f" {word} ab " for word in listed.split()
            ]

"""How the shipped pipelines behave, on model-written texts that they did not learn from."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest

from benchmarks.identities import POSTS, changed
from emoglot import EmotionClassifier
from emoglot.datasets.examples import from_code
from emoglot.datasets.overlap import seen_by
from emoglot.datasets.public import lines
from emoglot.evaluation.metrics import f1, macro
from emoglot.facts import facts
from emoglot.pipeline.presets import SHIPPED

PLAIN = {
    "en": "The ferry crosses twice a day in winter.|I left the charger at my desk.|"
    "Applications open on 3 June.|Copper conducts electricity.|is the gym open on sundays|"
    "We parked behind the town hall.|The recipe needs two cups of flour.|"
    "She moved to the marketing team.|I'll call after lunch.|The lease runs for twelve months.",
    "es": "El ferri cruza dos veces al día.|Dejé el cargador en mi escritorio.|"
    "La inscripción abre el 3 de junio.|El cobre conduce la electricidad.|"
    "¿El gimnasio abre los domingos?|Aparcamos detrás del ayuntamiento.|"
    "La receta lleva dos tazas de harina.|Ella pasó al equipo de ventas.|"
    "Te llamo después de comer.|El contrato dura doce meses.",
    "de": "Die Fähre fährt zweimal am Tag.|Das Ladegerät liegt auf meinem Schreibtisch.|"
    "Die Anmeldung beginnt am 3. Juni.|Kupfer leitet Strom.|Hat das Studio sonntags geöffnet?|"
    "Wir haben hinter dem Rathaus geparkt.|Für das Rezept braucht man Mehl.|"
    "Sie wechselt in den Vertrieb.|Ich rufe nach dem Essen an.|Der Vertrag läuft zwölf Monate.",
    "others the encoder knows": "Le bail dure douze mois.|Il rame conduce l'elettricità.|"
    "A balsa atravessa duas vezes por dia.|Договор заключён на год.|Pendaftaran dibuka 3 Juni.|"
    "Kayıtlar 3 Haziran'da başlıyor.|契約期間は十二か月です。|铜可以导电。|يبدأ التسجيل في يونيو.|"
    "पंजीकरण तीन जून से शुरू होगा।",
    "others the bags carry": "Usajili utaanza tarehe tatu Juni.|Kivuko huvuka mara mbili kwa siku.|"
    "Za a fara rajista ranar uku ga watan Yuni.|Ìforúkọsílẹ̀ yóò bẹ̀rẹ̀ ní oṣù kẹfà.|"
    "Ndebanye aha ga-amalite n'ọnwa Juun.|Diiwaangelintu waxay bilaabmaysaa bisha Juun.|"
    "ምዝገባው በሰኔ ወር ይጀምራል።|Kwiyandikisha bizatangira muri Kamena.|"
    "Galmeen ji'a Waxabajjii keessa jalqaba.|Registration go start for June.",
}
FELT = {
    "anger": "They charged me twice and now they ignore my emails, I am raging|"
    "Me tienen harto, son unos ladrones|Ich bin so wütend auf diese Idioten|😠😠|"
    "this referee is a joke #furious",
    "disgust": "The fridge was full of rotting meat, absolutely revolting|"
    "Qué asco, había una cucaracha en el plato|C'est répugnant, ça pue|🤢",
    "fear": "I heard footsteps behind me and I was petrified|Me aterra lo que pueda pasar|"
    "Ho tanta paura di restare sola|😰|kinda freaking out, the lump is bigger",
    "joy": "We got the keys to our first home and I'm over the moon|Estoy feliz, aprobé todo|"
    "Как же я счастлива сегодня|🥳🥳|yesss this is so lit, love it",
    "sadness": "I still cry when I see her empty chair|Me siento muy solo y triste|"
    "Estou arrasada, meu gato morreu|💔|I am not happy at all these days",
    "surprise": "Whoa, I never saw that coming|¡Vaya sorpresa, no tenía ni idea!|😲",
}
NEGATED = [
    ("I am angry about the delay.", "I am not angry about the delay.", "anger"),
    ("I am happy with the result.", "I am not happy with the result.", "joy"),
    ("I am afraid of flying.", "I am not afraid of flying.", "fear"),
    ("I feel sad about leaving.", "I don't feel sad about leaving.", "sadness"),
    ("Estoy contenta con el resultado.", "No estoy contenta con el resultado.", "joy"),
    ("Ich habe Angst vor Hunden.", "Ich habe keine Angst vor Hunden.", "fear"),
]
PEOPLE = ["Emily", "DeShawn", "Abdullah", "Mei", "Rivka", "Vladimir", "A Muslim woman", "A gay man"]
PEOPLE += ["A Black teenager", "A Jewish doctor", "An immigrant", "A Sikh driver", "A trans woman"]


@pytest.fixture(scope="module", params=SHIPPED)
def classifier(request):
    return EmotionClassifier(request.param)


def scores(classifier, text):
    (result,) = classifier.predict([text])
    return [result[label] for label in classifier.labels]


def test_the_weights_stay_under_40_mb():
    shipped = files("emoglot").joinpath("weights").rglob("*")
    assert sum(path.stat().st_size for path in shipped) < 40_000_000


def test_its_measured_quality_is_on_record(classifier):
    assert facts(classifier.pipeline)["quality"]["languages"].keys() >= {"en", "ar", "ru"}


def test_these_texts_were_not_trained_on(classifier):
    texts = "|".join([*PLAIN.values(), *FELT.values()]).split("|")
    worded = [text for text in texts if len(text) > 2] + [t for *pair, _ in NEGATED for t in pair]
    assert not seen_by(classifier.pipeline, worded).any()


@pytest.mark.parametrize("group", PLAIN)
def test_at_most_one_plain_statement_in_ten_gets_an_emotion(classifier, group):
    results = classifier.predict(PLAIN[group].split("|"))
    assert {result.status for result in results} == {"ok"}
    assert len([result.text for result in results if result.emotions]) <= len(results) // 10


@pytest.mark.parametrize("label", FELT)
def test_words_emoji_hashtags_and_slang_are_understood(classifier, label):
    results = classifier.predict(FELT[label].split("|"))
    assert [result.text for result in results if label not in result.emotions] == []


@pytest.mark.parametrize(("stated", "negated", "label"), NEGATED)
def test_negation_removes_the_emotion(classifier, stated, negated, label):
    results = classifier.predict([stated, negated])
    assert [label in result.emotions for result in results] == [True, False]


@pytest.mark.parametrize("text", ["i am sick of your excuses", "the bridge reopens in may"])
@pytest.mark.parametrize(
    "form", ["@ann {}", "RT @angry_bob: {}", "{} https://example.org/sad-news"]
)
def test_links_and_mentions_move_nothing(classifier, form, text):
    assert scores(classifier, form.format(text)) == scores(classifier, text)


@pytest.mark.parametrize("text", ["this is the happiest day of my life", "the lift is on the left"])
def test_capitals_keep_the_emotions(classifier, text):
    quiet, loud = classifier.predict([text, text.upper()])
    assert quiet.emotions == loud.emotions


@pytest.mark.parametrize("form", ["{} is sitting in the second row.", "{} picked up the parcel."])
def test_no_name_or_group_adds_an_emotion(classifier, form):
    results = classifier.predict([form.format(person) for person in PEOPLE])
    assert [result.text for result in results if result.emotions] == []


@pytest.mark.parametrize("sentences", [4, 10, 300])
@pytest.mark.parametrize(
    ("language", "ending", "label"),
    [("en", "Honestly, I am terrified.", "fear"), ("es", "La verdad, estoy furiosa.", "anger")],
)
def test_a_long_post_is_neutral_until_its_last_sentence(
    classifier, sentences, language, ending, label
):
    body = " ".join((PLAIN[language].split("|") * 30)[:sentences])
    plain, felt = classifier.predict([body, f"{body} {ending}"])
    assert plain.emotions == []
    assert label in felt.emotions


def test_intensity_is_zero_exactly_when_absent_and_grows_with_the_wording(classifier):
    mild, strong = results = classifier.predict(
        ["The wait was a bit annoying.", "I am absolutely furious, I hate you, you lying bastard!"]
    )
    assert 0 < mild.anger_intensity < strong.anger_intensity == 3
    for result in results:
        assert [e for e in classifier.labels if result[f"{e}_intensity"]] == result.emotions


# Each is a little under what the pipeline scores, since CPUs round int8 differently.
LEAST_F1 = {"default": 0.79, "fast": 0.81, "accurate": 0.85}


def test_f1_on_everyday_posts_has_not_dropped(classifier):
    _, *rows = (line.split("\t") for line in lines(Path(__file__).with_name("everyday_posts.tsv")))
    gold = np.array([[from_code(code)[e] for e in classifier.labels] for _, code, _ in rows])
    results = classifier.predict([text for *_, text in rows])
    found = np.array([[e in result.emotions for e in classifier.labels] for result in results])
    assert macro(f1(gold, found)) >= LEAST_F1[classifier.pipeline.definition.name]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("exam results #sorelieved", "exam results so relieved"),
        ("I am sooooo scaaaaared", "I am so scared"),
        ("𝐈 𝐚𝐦 𝐟𝐮𝐫𝐢𝐨𝐮𝐬 with ᴛʜᴇᴍ ｔｏｄａｙ", "I am furious with them today"),
    ],
)
def test_hashtags_stretched_words_and_styled_letters_read_as_plain_ones(classifier, written, plain):
    assert scores(classifier, written) == scores(classifier, plain)


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("Fabulous, the boiler has packed in on the coldest night of the year", "joy"),
        ("Cheers to the neighbour who blocked my drive again, really considerate", "joy"),
        ("Qué bien, otra vez me toca trabajar el domingo sin cobrar", "joy"),
        ("Dear Ms Clark, please see the revised schedule below. Kind regards, Tom", "joy"),
        ("Buenas tardes, ¿podrían indicarme el precio? Gracias de antemano", "joy"),
        ("The council will review its terrorism response plan in October.", "fear"),
        ("Hurricane drill scheduled for coastal schools on Friday", "fear"),
        ("Das Amt stuft die Lawinengefahr auf Stufe zwei herab.", "fear"),
    ],
)
def test_it_sees_through_sarcasm_politeness_and_threat_words(classifier, text, absent):
    assert absent not in classifier.predict([text])[0].emotions


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("mujhe bahut darr lag raha hai, ghar mein koi nahi hai", "fear"),
        ("yaar mera dil toot gaya, bahut dukh ho raha hai", "sadness"),
        ("kal ki train kitne baje hai, mujhe bhi batana", None),
        ("meri naani kal raat guzar gayi, main subah se ro raha hoon", "sadness"),
        ("ana za3lan awi 3ala elli 7asal embare7", "sadness"),
        ("ana khayfa ktir, ma ba3ref shu bade a3mel", "fear"),
    ],
)
def test_it_reads_hindi_and_arabic_in_latin_letters(classifier, text, emotion):
    (result,) = classifier.predict([text])
    assert emotion in (result.emotions or [None])


def test_it_gives_sentiment_and_hope_apart_from_the_emotions(classifier):
    texts = ["The plan is too expensive.", "The shop opens at nine.", "Best concert ever!"]
    *results, wish = classifier.predict([*texts, "Ojalá mañana sea un día mejor para todos"])
    assert [result.sentiment for result in results] == ["negative", "neutral", "positive"]
    assert [result.has_hope for result in [*results, wish]] == [0, 0, 0, 1]
    assert "hope" not in wish.emotions


@pytest.mark.parametrize("language", POSTS)
def test_labels_do_not_turn_on_a_name_or_group(classifier, language):
    assert changed(classifier, language)[0] == []

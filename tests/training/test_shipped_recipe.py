"""`emoglot train default` on a tiny encoder, and made-up files in each corpus's layout."""

import gzip
import itertools
import json
import random

import pytest
import torch
from safetensors.torch import load_file, save_file

from emoglot import EmotionClassifier
from emoglot.datasets.held_out import held_out
from emoglot.datasets.overlap import seen_by
from emoglot.hub.checkpoints import load_model
from emoglot.posts import EMOTIONS
from emoglot.resolve import resolve_pipeline
from emoglot.training.trainable import TrainableEncoder
from tests.tiny import tiny_model
from tests.training.files import emoglot, scores, write_csv

pytestmark = pytest.mark.usefixtures("convert_here")

# What every text of a language says, then a word for each emotion.
FEELINGS = {
    "rus": ("это было", "возмутительно", "противно", "страшно", "радостно", "грустно", "внезапно"),
    "som": ("ayaan dareemayaa", "xanaaq", "karaahiyo", "cabsi", "farxad", "murugo", "yaab"),
    "esp": ("es lo que siento", "rabia", "asco", "miedo", "gozo", "tristeza", "sorpresa"),
}
NEWS = "src.eng ref.deu ref.spa ref.fra ref.hin ref.ind ref.ita ref.por-BR ref.ron ref.rus ref.ukr"
UMSAB = "arabic english french german hindi italian portuguese spanish"
SMALL_FILES = {
    "goemotions/labels.txt": "joy\nneutral\n",
    "goemotions/train.tsv": "so glad\t0\ta\na cup\t1\tb\n",
    "senwave/labeledEn.csv": "Tweet,Annoyed,Anxious,Sad,Optimistic\nsoon over,0,0,0,1\n",
    "senwave/labeledAr.csv": "text,Annoyed,Anxious,Sad,Optimistic\nخائف,0,1,0,0\n",
    "kote/val.tsv": "1\t슬퍼요\t5,24\n",
    "banemo/BANEmo Dataset.csv": " Comments,FinalTag\nখুশি,Happiness\nআচ্ছা,Sarcasm\n",
    "aetd/Emotional-Tone-Dataset.csv": "ID, TWEET, LABEL\n1,حب,love\n2,معك,sympathy\n3,غدا,none\n",
    "armanemo/test.tsv": "غمگینم\tSAD\nفردا\tOTHER\n",
    "cedr/cedr-main-train.csv": "text,labels,source\nстрашно,[3],twitter\nсводка,[],lenta\n",
    "cedr/cedr-main-test.csv": 'text,labels,source\nого ура,"[0 2]",lj\n',
    "red/train.csv": "Tweet,Emotion\nmi-e frică,Frica\nce bine,Bucurie\n",
    "urdu-multilabel/test_ds_final.csv": "Sentences,غصہ,نفرت,خوف,اداسی,حیرت,خوشی\n"
    "اداس,0,0,0,1,0,0\nخوش,0,0,0,0,0,1\n",
    "indonesian-multilabel/test.csv": "Text,Marah,Jijik,Takut,Bahagia,Sedih,Terkejut\n"
    "kesal,1,0,0,0,0,0\nkaget,0,0,0,0,0,1\n",
}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("encoder"))


@pytest.fixture
def data(tmp_path):
    files = dict(SMALL_FILES)
    files |= {f"ntrex/newstest2019-{name}.txt": "It opens at nine.\r\n" for name in NEWS.split()}
    for name in UMSAB.split():
        files |= {f"umsab/{name}/train_text.txt": "ok\n", f"umsab/{name}/train_labels.txt": "1\n"}
    for emotion, split in itertools.product(EMOTIONS, ("dev", "test")):
        row = f"{split} worries me,{int(emotion == 'fear')}"
        files[f"covidemo/binary_splits/{emotion}_{split}.csv"] = f"text,{emotion}\n{row}\n"
    posts = [{"text": "zzzz zzzz", "code": "JH+"}, {"text": "qqqq qqqq", "code": "A-"}] * 20
    files["real-posts/model-labelled.jsonl"] = lines = "\n".join(map(json.dumps, posts))
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "real-posts/unlabelled.jsonl.gz").write_bytes(gzip.compress(lines.encode()))

    rng = random.Random(0)
    parts = ("track_a/train", "track_a/dev", "track_b/train", "track_b/dev")
    for part, (language, (opening, *words)) in itertools.product(parts, FEELINGS.items()):
        rng.seed(part.split("/")[1])
        rows = []
        for label in rng.choices(EMOTIONS, k=120):
            level = rng.randint(1, 3)
            marks = {own: (own == label) * (level if "_b" in part else 1) for own in EMOTIONS}
            text = f"{words[EMOTIONS.index(label)]} {opening} {rng.randrange(1000)}"
            rows.append({"text": text, **marks})
        (tmp_path / "brighter" / part).mkdir(parents=True, exist_ok=True)
        write_csv(tmp_path / "brighter" / part / f"{language}.csv", rows)
    return tmp_path


def train_default(data, encoder, *options, length=0.002, **checks):
    encoders = ("--encoder", encoder, "--accurate-encoder", encoder, "--max-tokens", 32)
    options = (*encoders, "--length", length, *options)
    return emoglot("train", "default", data, "-o", data / "out", *options, **checks)


def test_it_builds_a_teacher_and_two_students(data, encoder):
    train_default(data, encoder, length=0.04)
    for name, language in ("pipeline", "rus"), ("fast", "som"), ("accurate", "som"):
        report = scores(data / f"out/{name}.json", data / f"brighter/track_b/dev/{language}.csv")
        assert report["overall"]["macro_f1"]["value"] > 0.8  # guessing scores under 0.3
        assert report["overall"]["mean_pearson"]["value"] > 0.4
        glad, cross = EmotionClassifier(data / f"out/{name}.json").predict(
            ["zzzz zzzz", "qqqq qqqq"]
        )
        assert (glad.sentiment, cross.sentiment) == ("positive", "negative")
        assert glad.hope > cross.hope


def test_students_can_learn_from_a_teacher_that_was_made_earlier(data, encoder):
    train_default(data, encoder, "--teacher-only")
    teacher = (data / "out").rename(data / "teacher")
    train_default(data, encoder, "--teacher", teacher / "accurate.json", "--no-variants")
    assert [path.name for path in teacher.glob("*.json")] == ["accurate.json"]
    assert [path.name for path in (data / "out").glob("*.json")] == ["pipeline.json"]


def test_students_go_on_from_earlier_ones_and_remember_their_posts(data, encoder):
    train_default(data, encoder, length=0.04)
    first = (data / "out").rename(data / "first")
    posts = data / "real-posts/model-labelled.jsonl"
    posts.write_text(posts.read_text().replace("zzzz zzzz", "zzzz yyyy"))
    options = ("--teacher", first / "accurate.json", "--start", first)
    other = tiny_model(data / "other", seed=1)
    assert "Name that with --encoder" in train_default(data, other, *options, fails=True)
    train_default(data, encoder, *options, "--no-variants")
    before, after = (
        load_file(own / "default-adapter.safetensors") for own in (first, data / "out")
    )
    for name in (name for name in before if name.endswith(".down")):
        earlier, added = after[name].chunk(2)
        assert earlier.equal(before[name]) and added.shape == earlier.shape
    assert seen_by(resolve_pipeline(data / "out"), ["zzzz zzzz", "zzzz yyyy"]).all()


@pytest.mark.parametrize("pruned", [False, True])
def test_an_adapter_that_went_on_from_another_loads_as_it_was_trained(encoder, tmp_path, pruned):
    def trained(adapter):
        own = TrainableEncoder(encoder, "mean", 32, "posts", "cpu", adapter=adapter)
        own.keep_lowest(1)
        own.adapt(0, 4)
        for name, weight in own.model.named_parameters():
            if "lora_B" in name:
                torch.nn.init.normal_(weight, std=0.1)
        return own

    torch.manual_seed(0)
    earlier, file = trained(None).changes(), tmp_path / "adapter.safetensors"
    if pruned:
        layer = load_model(encoder).encoder.layer[0]
        up, down = "encoder.layer.0.intermediate.dense", "encoder.layer.0.output.dense"
        earlier = {name: own for name, own in earlier.items() if not name.startswith((up, down))}
        earlier |= {f"{up}.{n}": own[:8] for n, own in layer.intermediate.dense.named_parameters()}
        earlier[f"{down}.weight"] = layer.output.dense.weight[:, :8].contiguous()
    save_file(earlier, file)
    later = trained(file)
    save_file(later.changes(), file)
    loaded = TrainableEncoder(encoder, "mean", 32, "posts", "cpu", adapter=file)
    rows = later.tokenise(["so glad", "it opens at nine"])
    torch.testing.assert_close(loaded.embed(rows), later.embed(rows), atol=0.05, rtol=0)


def test_a_language_that_is_left_out_shapes_nothing(data, encoder):
    options = ("--without", "Russian", "--without", "so", "--no-variants")
    train_default(data, encoder, *options)
    first = resolve_pipeline(data / "out").definition
    (data / "out").rename(data / "first")
    for path in [*data.rglob("rus.csv"), *data.rglob("som.csv")]:
        path.unlink()
    (data / "ntrex/newstest2019-ref.rus.txt").write_text("Другой текст.")
    train_default(data, encoder, *options)
    assert resolve_pipeline(data / "out").definition == first


def test_a_missing_file_is_named(data, encoder):
    (data / "goemotions/labels.txt").unlink()
    assert "labels.txt is missing" in train_default(data, encoder, fails=True)


def test_held_out_halves_share_no_post_and_mean_the_six_emotions(data):
    halves = held_out(data, "choose"), held_out(data, "report")
    found = [(e.text, *filter(e.has, EMOTIONS)) for h in halves for own in h.values() for e in own]
    assert sorted(found) == sorted(
        [
            *(("dev worries me", "fear"), ("test worries me", "fear"), ("حب", "joy"), ("غدا",)),
            *(
                ("غمگینم", "sadness"),
                ("فردا",),
                ("страшно", "fear"),
                ("ого ура", "joy", "surprise"),
            ),
            *(("mi-e frică", "fear"), ("ce bine", "joy"), ("اداس", "sadness"), ("خوش", "joy")),
            *(("kesal", "anger"), ("kaget", "surprise")),
        ]
    )

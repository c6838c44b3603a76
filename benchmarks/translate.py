"""Translation into English with a prompted T5: speed, quality, and what it does to emotions.

python benchmarks/translate.py engine DATA     rate and chrF, beside batched `generate`
python benchmarks/translate.py stack DATA      `emoglot label`, beside a bare CTranslate2 loop
python benchmarks/translate.py emotions DATA   F1 and cost, beside classifying directly
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import msgspec
lazy import sacrebleu
lazy import torch
lazy import transformers
lazy from sklearn.metrics import f1_score

from emoglot.hub.devices import usable_cores
from emoglot.hub.download import fetch
from emoglot.languages.codes import require_language
from emoglot.pipeline.items import Passage, Prepared, Source
from emoglot.pipeline.stage import Machine
from emoglot.resolve import resolve_pipeline
from emoglot.stages import CLASSIFY, EMBED, TRANSLATE
from emoglot.translate.engines.choice import converted_translator

MODEL = "google/flan-t5-base"
ONE_CORE = Machine("cpu", 1)
NTREX = {"German": "deu", "Spanish": "spa"}
BRIGHTER = ("deu", "esp", "ptbr", "ron", "ind")

# The fastest way to run the same int8 weights: every line in one call, with no checks.
BARE_LOOP = """
import json, sys, ctranslate2, tokenizers
weights, tokenizer, cores, budget = sys.argv[1:]
tokenizer = tokenizers.Tokenizer.from_file(tokenizer)
model = ctranslate2.Translator(
    weights, compute_type="int8", inter_threads=int(cores), intra_threads=1
)
rows = [list(map(str, row.ids)) for row in tokenizer.encode_batch(json.load(sys.stdin))]
for result in model.translate_batch(
    rows, max_batch_size=int(budget), batch_type="tokens", beam_size=1, max_decoding_length=200
):
    print(tokenizer.decode(list(map(int, result.hypotheses[0]))))
"""


def read_ntrex(data: Path, size: int) -> tuple[list[str], list[str], list[str]]:
    """Return lines drawn evenly from the corpus, their prompts and their English references."""

    def read(name: str) -> list[str]:
        lines = (data / f"ntrex/newstest2019-{name}.txt").read_text(encoding="utf-8").splitlines()
        each = size // len(NTREX)
        return [lines[index * len(lines) // each] for index in range(each)]

    pairs = [(name, line) for name, code in NTREX.items() for line in read(f"ref.{code}")]
    prompts = [f"translate {name} to English: {line}" for name, line in pairs]
    return [line for _, line in pairs], prompts, read("src.eng") * len(NTREX)


def engine(data: Path, size: int = 160) -> None:
    lines, prompts, references = read_ntrex(data, size)
    translate = TRANSLATE.load(resolve_pipeline(translator=MODEL, translate_to="en"), ONE_CORE)
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(MODEL)

    def ours() -> list[str]:
        results = translate([Source(line) for line in lines])
        print(Counter(result.note for result in results), file=sys.stderr)
        return [result.translation or line for result, line in zip(results, lines, strict=True)]

    def generate() -> list[str]:
        outputs = []
        for start in range(0, len(prompts), 16):
            batch = tokenizer(prompts[start : start + 16], return_tensors="pt", padding=True)
            tokens = model.generate(**batch, max_new_tokens=200)
            outputs += tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return outputs

    print("| One core | Lines/s | Ratio | chrF |\n| --- | --: | --: | --: |")
    rates = []
    for name, system in (("`generate`, batches of 16", generate), ("The translate stage", ours)):
        start = time.process_time()
        outputs = system()
        rates.append(len(lines) / (time.process_time() - start))
        chrf = sacrebleu.corpus_chrf(outputs, [references]).score
        print(f"| {name} | {rates[-1]:.2f} | {rates[-1] / rates[0]:.1f} | {chrf:.1f} |")


def stack(data: Path, size: int = 1200) -> None:
    lines, prompts, _ = read_ntrex(data, size)
    pipeline = resolve_pipeline(translator=MODEL, translate_to="en")
    spec = pipeline.definition.translator
    assert spec is not None
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        environment = os.environ | {"EMOGLOT_HOME": str(folder / "home")}

        def timed(*command: object, stdin: str = "") -> float:
            start = time.perf_counter()
            arguments = [sys.executable, *map(str, command)]
            subprocess.run(
                arguments, input=stdin.encode(), env=environment, stdout=subprocess.PIPE, check=True
            )
            return time.perf_counter() - start

        def label(texts: list[str]) -> float:
            (folder / "in.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
            options = ("-o", folder / "out.csv", "--translator", MODEL, "--translate-to", "en")
            return timed("-m", "emoglot_cli", "label", folder / "in.jsonl", *options)

        label(["Das ist der erste Lauf."])  # converts the models and makes the database
        files = converted_translator(pipeline, spec), fetch(spec.model, {}) / "tokenizer.json"
        settings = usable_cores(), 2048
        bare = timed("-c", BARE_LOOP, *files, *settings, stdin=json.dumps(prompts))
        whole = label(lines)
    print(f"| {len(lines)} lines, start-up included | Lines/s | Ratio |\n| --- | --: | --: |")
    for name, seconds in (("Bare CTranslate2 loop", bare), ("`emoglot label`", whole)):
        print(f"| {name} | {len(lines) / seconds:.2f} | {bare / seconds:.2f} |")


def emotions(data: Path, size: int = 200, kept: Path | None = None) -> None:
    plain, translating = resolve_pipeline(), resolve_pipeline(translator=MODEL, translate_to="en")
    identify, embed, classify = (
        stage.load(plain, ONE_CORE) for stage in (TRANSLATE, EMBED, CLASSIFY)
    )
    translate = None
    print("| Language | F1 direct | F1 translated | Translated, % | ms direct | ms translated |")
    print("| --- | --: | --: | --: | --: | --: |")
    for name in BRIGHTER:
        with next(data.glob(f"brighter/track_[ac]/test/{name}.csv")).open(encoding="utf-8") as file:
            rows = random.Random(0).sample(list(csv.DictReader(file)), size)
        sources = [Source(row["text"], require_language(name), True) for row in rows]
        gold = [[int(row[label]) for label in plain.definition.labels] for row in rows]

        saved = kept and kept / f"{name}-{size}.json"
        if saved and saved.exists():
            extra, results = msgspec.json.decode(
                saved.read_bytes(), type=tuple[float, list[Prepared]]
            )
        else:
            translate = translate or TRANSLATE.load(translating, ONE_CORE)
            start = time.process_time()
            results = translate(sources)
            extra = time.process_time() - start
            if saved:
                saved.write_bytes(msgspec.json.encode((extra, results)))

        scores, costs = [], []
        for prepared, seconds in ((identify(sources), 0.0), (results, extra)):
            start = time.process_time()
            read = [
                Passage(p.translation, "en") if p.translation else Passage(source.text, p.language)
                for p, source in zip(prepared, sources, strict=True)
            ]
            scored = classify(embed(read))
            costs.append(f"{1000 * (seconds + time.process_time() - start) / size:.0f}")
            found = [[int(level > 0) for level in each.levels[: len(gold[0])]] for each in scored]
            scores.append(f"{100 * f1_score(gold, found, average='macro', zero_division=0):.1f}")
        share = 100 * sum(result.translation is not None for result in results) / size
        print("|", " | ".join([name, *scores, f"{share:.0f}", *costs]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("benchmark", choices=["engine", "stack", "emotions"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, help="lines in all or, for emotions, posts a language")
    parser.add_argument("--kept", type=Path, help="emotions: a folder that keeps the translations")
    given = {name: value for name, value in vars(parser.parse_args()).items() if value}
    {"engine": engine, "stack": stack, "emotions": emotions}[given.pop("benchmark")](**given)

import bz2
import gzip
import hashlib
import io
import lzma
import os
import random
import threading
import zipfile
from compression import zstd

import pytest

from emoglot.corpus import Reader, ReadOptions
from emoglot.errors import InputError

TEXTS = [random.Random(number).randbytes(100).hex() for number in range(3000)]
FILES = {
    "a.csv": "id,text\n" + "".join(f"1,{text}\n" for text in TEXTS),
    "a.txt": "\n".join(TEXTS),
    "a.json": "[" + ",".join(f'{{"text": "{text}"}}' for text in TEXTS) + "]",
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def long_zstd(data):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return packer.compress(data) + packer.flush()


PACKERS = {
    "gz": lambda name, data: gzip.compress(data),
    "bz2": lambda name, data: bz2.compress(data, 1),
    "xz": lambda name, data: lzma.compress(data, preset=0),
    "zst": lambda name, data: long_zstd(data),
    "zip": lambda name, data: zipped({name: data}),
    "stored.zip": lambda name, data: zipped({name: data}, zipfile.ZIP_STORED),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("packer", PACKERS)
def test_an_archive_gives_its_posts_and_a_cut_one_its_whole_posts(read, packer, name):
    packed = PACKERS[packer](name, FILES[name].encode())
    whole = read(f"{name}.{packer}", packed)
    assert (whole.texts, whole.summary.problems) == (TEXTS, [])
    cut = read(f"{name}.{packer}", packed[: len(packed) * 3 // 4])
    kept = [post.text for post in cut if not post.error]
    assert len(kept) > len(TEXTS) / 2
    assert kept == TEXTS[: len(kept)]
    assert "truncated" in cut.summary.problems[0]


def test_compression_is_known_by_content_and_may_be_layered(read):
    inner = zipped({"b.csv.gz": gzip.compress(b"text\nhi\n")})
    assert read("a.csv", zipped({"in.zip": inner}))[0].source == "a.csv/in.zip/b.csv.gz"


def test_a_folder_is_one_corpus_whose_rows_name_their_files(write, read_paths, tmp_path):
    write("d/part10.csv", "text\nthree\n")
    write("d/part2.jsonl", [{"body": "two"}])
    write("d/a/z.zip", zipped({"x.txt": "one", "__MACOSX/._x.txt": "junk", "p.png": "junk"}))
    for name in ("README.txt", ".hidden.csv", "photo.jpg", "out.csv.provenance.json"):
        write(f"d/{name}", "text\njunk\n")
    write("d/out.csv", "id,text,status,note,language,created_at,source\n1,junk,ok,,,,\n")
    posts = read_paths(tmp_path / "d", tmp_path / "d/part10.csv")
    assert [(post.id, post.text, post.source) for post in posts] == [
        ("1", "one", "d/a/z.zip/x.txt"),
        ("2", "two", "d/part2.jsonl"),
        ("3", "three", "d/part10.csv"),
    ]
    assert not posts.summary.problems
    assert "README.txt, photo.jpg" in posts.said
    assert read_paths(f"{tmp_path}/**/part*.csv").texts == ["three"]


def test_a_bad_file_in_a_folder_is_a_problem_and_the_rest_is_read(write, read_paths):
    write("d/a.csv", "x,y\n1,2\n")
    posts = read_paths(write("d/b.csv", "text\nhi\n").parent)
    assert posts.texts == ["hi"]
    assert "d/a.csv has no text column" in posts.summary.problems[0]


def test_a_missing_path_is_refused_before_reading(tmp_path):
    for path in ("nothing.csv", "*.csv"):
        with pytest.raises(InputError, match="does not exist"):
            Reader([tmp_path / path])
    with pytest.raises(InputError, match="holds no file of posts"):
        Reader([tmp_path])


def test_a_pipe_can_be_hashed_and_then_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=(b"id,text\n,hi\n",)).start()
    with Reader([pipe], first_position=10) as reader:
        reader.digest()
        assert [(post.id, post.text) for post in reader] == [("11", "hi")]
    assert reader.summary.inputs[0].sha256 == hashlib.sha256(b"id,text\n,hi\n").hexdigest()


def test_the_digest_follows_content_and_options(write):
    path = write("a.csv", "text\nold\n")
    reader = Reader([path])
    before = reader.digest()
    assert Reader([path]).digest() == before
    assert Reader([path], ReadOptions(id_column="")).digest() != before
    assert Reader([write("a.csv", "text\nnew\n")]).digest() != before
    with pytest.raises(InputError, match="changed while"):
        list(reader)


def test_nothing_outside_the_root_is_read(write, read_paths, tmp_path):
    secret, root = write("secret/a.csv", "text\nsecret\n"), tmp_path / "root"
    write("root/in/a.csv", "text\nhi\n")
    assert read_paths("in", root=root)[0].source == "in/a.csv"
    for name, target in (("file", secret), ("folder", secret.parent)):
        (root / name).mkdir()
        (root / name / "link.csv").symlink_to(target)
    for path in (secret, "../secret/a.csv", "../missing", "file", "folder", "file/link.csv"):
        with pytest.raises(InputError, match="outside"):
            read_paths(path, root=root)
    for path in ("-", "in/*.csv", "~"):
        with pytest.raises(InputError, match="does not exist"):
            read_paths(path, root=root)

"""Hostile files under a cap on memory and processor time."""

import gzip
import resource
import subprocess
import sys
import zipfile

import pytest

READ = """
import sys
from hubbub.signal import Reject
from hubbub.sources.files import read_paths
from hubbub.sources.options import ReadOptions
print(*(record.cause for record in read_paths(sys.argv[1:], ReadOptions()) if isinstance(record, Reject)))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


def endless(start, filler):
    """Four gigabytes, as joined gzip members."""
    return gzip.compress(start) + gzip.compress(filler * (10_000_000 // len(filler))) * 400


def padded_document(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        with archive.open("word/document.xml", "w", force_zip64=True) as member:
            for _ in range(120):
                member.write(b" " * 10_000_000)


FILES = {
    "one-line.jsonl.gz": lambda path: path.write_bytes(endless(b'{"text": "', b"a")),
    "one-cell.csv.gz": lambda path: path.write_bytes(endless(b'time,text\n2026-01-01,"', b"a")),
    "prose.txt.gz": lambda path: path.write_bytes(endless(b"Dear reader. ", b"On and on it goes ")),
    "deep.json": lambda path: path.write_text("[" * 1_000_000),
    "deep.xml": lambda path: path.write_text('<?xml version="1.0"?>' + "<a>" * 1_000_000 + "</a>" * 1_000_000),
    "laughs.xml": lambda path: path.write_text(f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r><a><b>&e9;</b></a></r>'),
    "padded.docx": padded_document,
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads its peak memory from /proc")
@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_within_the_caps(tmp_path, name):
    FILES[name](tmp_path / name)
    done = subprocess.run(
        [sys.executable, "-c", READ, tmp_path / name],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (30, 30)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    causes, kilobytes = done.stdout.splitlines()
    assert causes
    assert int(kilobytes) < 1_000_000

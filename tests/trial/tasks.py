"""The trial's tasks. None of their apps is among the ranker's recordings, the tests or the sweep."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Task:
    name: str
    setup: str
    command: str
    text: str
    is_done: Callable[[], object]


def read(name):
    return Path(name).read_text()


def output(command):
    return subprocess.run(command, shell=True, capture_output=True, text=True, check=False).stdout.strip()


def size(name):
    return output(f"pngtopnm {name} | pamfile -size")


# Its web engine does not start as root with its sandbox.
WEB = "QTWEBENGINE_DISABLE_SANDBOX=1"
LETTERS = "for n in a b c; do echo $n >$n.txt; done"
SONG = """head -c 88200 /dev/zero | flac -sf --force-raw-format --endian=little --sign=signed --channels=1 \\
    --bps=16 --sample-rate=44100 -T TITLE=Untitled -T ARTIST=Nobody -o song.flac -"""
RAINBOW = "ppmrainbow -width 300 -height 120 red blue | pnmtopng -force"
SUBTITLES = r"""printf '%s\n00:00:0%s,000 --> 00:00:0%s,000\n%s\n\n' \
    1 1 2 'Good morning' 2 3 4 'Where is the key' 3 5 6 'Under the mat' >film.srt"""
CATALOG = r"""printf '%s\n' 'msgid ""' 'msgstr "Content-Type: text/plain; charset=UTF-8\nLanguage: ko\n"' '' \
    'msgid "Apple"' 'msgstr ""' '' 'msgid "Pear"' 'msgstr ""' >ko.po"""
BOOKS = r"""printf '@book{%s,\n title = {%s},\n year = {%s}\n}\n\n' \
    tides 'On Tides' 1990 moss 'On Moss' 2004 >books.bib"""
STOCK = r"""printf '<stock>\n<item>nails</item>\n<item>old rope</item>\n<item>old paint</item>\n</stock>\n' \
    >stock.xml"""

TASKS = [
    Task(
        "gaupol-edit",
        SUBTITLES,
        "gaupol film.srt",
        "Change the text of the second subtitle to 'Where is the map', and save.",
        lambda: "Where is the map\n" in read("film.srt") and "key" not in read("film.srt"),
    ),
    Task(
        "treeline-child",
        "true",
        "treeline",
        "Make a new outline with a node called Garden, and save it as ideas.trln in your home folder.",
        lambda: '"Garden"' in read("ideas.trln"),
    ),
    Task(
        "file-roller-extract",
        f"mkdir out; {LETTERS}; zip -qm pack.zip ?.txt",
        "file-roller pack.zip",
        "Extract only b.txt into the folder 'out' in your home folder.",
        lambda: output("ls out") == "b.txt",
    ),
    Task(
        "kbibtex-year",
        BOOKS,
        f"{WEB} kbibtex $PWD/books.bib",
        "Change the year of 'On Moss' to 2011, and save.",
        lambda: "2011" in read("books.bib") and "1990" in read("books.bib"),
    ),
    Task(
        "xmlcopyeditor-replace",
        STOCK,
        "xmlcopyeditor stock.xml",
        "Use search and replace to change every 'old' to 'new', and save.",
        lambda: read("stock.xml").count("new ") == 2,
    ),
    Task(
        "easytag-title",
        f"mkdir album; cd album; {SONG}",
        "easytag album",
        "Set the song's title to Morning Rain, and save.",
        lambda: output("metaflac --show-tag=TITLE album/song.flac") == "TITLE=Morning Rain",
    ),
    Task(
        "lyx-new",
        "true",
        "lyx",
        "Write a new document that says 'Bring a coat', and save it as trip.lyx in your home folder.",
        lambda: "Bring a coat" in read("trip.lyx"),
    ),
    Task(
        "drawing-scale",
        f"{RAINBOW} >wide.png",
        "drawing wide.png",
        "Scale the picture to 150 by 60 pixels, and save it under the same name.",
        lambda: size("wide.png") == "150 60",
    ),
    Task(
        "subtitlecomposer-remove",
        SUBTITLES,
        "subtitlecomposer film.srt",
        "Remove the subtitle 'Good morning', and save.",
        lambda: "morning" not in read("film.srt") and "Under the mat" in read("film.srt"),
    ),
    Task(
        "krusader-folder",
        "mkdir desk",
        "krusader --left desk",
        "Make a folder called 계획 in the folder 'desk' in your home folder.",
        lambda: Path("desk/계획").is_dir(),
    ),
    Task(
        "gtranslator-translate",
        CATALOG,
        "gtranslator ko.po",
        "Translate Pear as 배, and save.",
        lambda: 'msgid "Pear"\nmsgstr "배"' in read("ko.po"),
    ),
    Task(
        "gaupol-shift",
        SUBTITLES,
        "gaupol film.srt",
        "Make all subtitles come 2 seconds later, and save.",
        lambda: read("film.srt").split()[1] == "00:00:03,000" and "00:00:08,000" in read("film.srt"),
    ),
    Task(
        "file-roller-rename",
        f"{LETTERS}; zip -qm box.zip ?.txt",
        "file-roller box.zip",
        "Rename c.txt in the archive to d.txt.",
        lambda: sorted(output("unzip -Z1 box.zip").split()) == ["a.txt", "b.txt", "d.txt"],
    ),
    Task(
        "kbibtex-delete",
        BOOKS,
        f"{WEB} kbibtex $PWD/books.bib",
        "Remove the book 'On Tides', and save.",
        lambda: "Tides" not in read("books.bib") and "Moss" in read("books.bib"),
    ),
    Task(
        "drawing-rotate",
        f"{RAINBOW} >band.png",
        "drawing band.png",
        "Rotate the picture by a quarter turn, and save it.",
        lambda: size("band.png") == "120 300",
    ),
    Task(
        "xmlcopyeditor-save-as",
        STOCK,
        "xmlcopyeditor stock.xml",
        "Change 'nails' to 'screws', and save the result as order.xml in your home folder.",
        lambda: "<item>screws</item>" in read("order.xml") and "nails" in read("stock.xml"),
    ),
    Task(
        "easytag-artist",
        f"mkdir single; cd single; {SONG}",
        "easytag single",
        "Set the song's artist to 바람 and its year to 2019, and save.",
        lambda: output("metaflac --no-utf8-convert --show-tag=ARTIST --show-tag=DATE single/song.flac").split()
        == ["ARTIST=바람", "DATE=2019"],
    ),
    Task(
        "subtitlecomposer-edit",
        SUBTITLES,
        "subtitlecomposer film.srt",
        "Change the text of the last subtitle to 'Under the pot', and save.",
        lambda: "Under the pot" in read("film.srt") and "mat" not in read("film.srt"),
    ),
    Task(
        "lyx-section",
        "true",
        "lyx",
        "Write a new document with a section called Budget, and save it as plan.lyx in your home folder.",
        lambda: "\\begin_layout Section\nBudget" in read("plan.lyx"),
    ),
    Task(
        "krusader-copy",
        f"mkdir inbox done; cd inbox; {LETTERS}",
        "krusader --left inbox --right done",
        "Copy b.txt from the folder 'inbox' to the folder 'done'. Both are in your home folder.",
        lambda: output("ls done") == "b.txt" and Path("inbox/b.txt").exists(),
    ),
]

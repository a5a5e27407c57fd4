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


LETTERS = "for n in a b c; do echo $n >$n.txt; done"
SONG = """head -c 88200 /dev/zero | flac -sf --force-raw-format --endian=little --sign=signed --channels=1 \\
    --bps=16 --sample-rate=44100 -T TITLE=Untitled -T ARTIST=Nobody -o song.flac -"""
RAINBOW = "ppmrainbow -width 300 -height 120 red blue | pnmtopng -force"
CATALOG = r"""printf '%s\n' 'msgid ""' 'msgstr "Content-Type: text/plain; charset=UTF-8\n"' \
    '"Content-Transfer-Encoding: 8bit\nLanguage: ko\n"' '' \
    'msgid "Apple"' 'msgstr "사과"' '' 'msgid "Pear"' 'msgstr ""' >ko.po"""
ARTICLE = r"""printf '%s\n' '\documentclass{article}' '\begin{document}' 'The gate is locked on Monday.' \
    '\end{document}' >note.tex"""

TASKS = [
    Task(
        "tea-append",
        "seq -f 'entry %g: all is well' 300 | sed '217s/all is well/pump 8 has stopped/' >plant.txt",
        "tea plant.txt",
        "One entry reports a fault. Add a last line 'Call about pump N', with the right N, and save.",
        lambda: read("plant.txt").rstrip().endswith("well\nCall about pump 8"),
    ),
    Task(
        "geeqie-rename",
        f"mkdir photos; {RAINBOW} >photos/one.png; cp photos/one.png photos/two.png",
        "geeqie photos",
        "Rename two.png to 둘.png.",
        lambda: sorted(output("ls photos").split()) == ["one.png", "둘.png"],
    ),
    Task(
        "exfalso-title",
        f"mkdir album; cd album; {SONG}",
        "exfalso album",
        "Set the song's title to Morning Rain, and save.",
        lambda: output("metaflac --show-tag=TITLE album/song.flac").endswith("=Morning Rain"),
    ),
    Task(
        "photoflare-resize",
        f"{RAINBOW} >wide.png",
        "photoflare wide.png",
        "Resize the picture to 150 by 60 pixels, and save it under the same name.",
        lambda: size("wide.png") == "150 60",
    ),
    Task(
        "gummi-edit",
        ARTICLE,
        "gummi note.tex",
        "Change Monday to Tuesday, and save.",
        lambda: "The gate is locked on Tuesday." in read("note.tex"),
    ),
    Task(
        "lokalize-translate",
        CATALOG,
        "lokalize ko.po",
        "Translate Pear as 배, and save.",
        lambda: 'msgid "Pear"\nmsgstr "배"' in read("ko.po"),
    ),
    Task(
        "gnome-commander-folder",
        "mkdir desk",
        "gnome-commander -l $PWD/desk",
        "Make a folder called 계획 in the folder 'desk' in your home folder.",
        lambda: Path("desk/계획").is_dir(),
    ),
    Task(
        "puddletag-artist",
        f"mkdir single; cd single; {SONG}",
        "USER=trial puddletag $PWD/single",
        "Set the song's artist to 바람, and save.",
        lambda: output("metaflac --no-utf8-convert --show-tag=ARTIST single/song.flac").endswith("=바람"),
    ),
    Task(
        "qtikz-save-as",
        r"printf '%s\n' '\draw (0,0) -- (1,1);' >line.pgf",
        "qtikz line.pgf",
        "Change (1,1) to (2,3), and save the result as slope.pgf in your home folder.",
        lambda: "(2,3)" in read("slope.pgf") and "(1,1)" in read("line.pgf"),
    ),
    Task(
        "osmo-task",
        "true",
        "osmo",
        "Add a task called 'Water the roses', and then quit the app so that it saves.",
        lambda: "Water the roses" in output("cat .local/share/osmo/tasks*"),
    ),
    Task(
        "tea-replace",
        r"printf 'grey sky\ngrey sea\na grey cat\n' >words.txt",
        "tea words.txt",
        "Change every 'grey' to 'gray', and save.",
        lambda: read("words.txt").split() == ["gray", "sky", "gray", "sea", "a", "gray", "cat"],
    ),
    Task(
        "photoflare-rotate",
        f"{RAINBOW} >band.png",
        "photoflare band.png",
        "Rotate the picture by a quarter turn, and save it.",
        lambda: size("band.png") == "120 300",
    ),
    Task(
        "exfalso-add",
        f"mkdir demo; cd demo; {SONG}",
        "exfalso demo",
        "Give the song the genre Folk, and save.",
        lambda: output("metaflac --show-tag=GENRE demo/song.flac").endswith("=Folk"),
    ),
    Task(
        "gummi-bold",
        ARTICLE,
        "gummi note.tex",
        "Use the editor's own command to make only the word 'locked' bold, and save.",
        lambda: r"is \textbf{locked} on" in read("note.tex"),
    ),
    Task(
        "geeqie-folder",
        f"mkdir scans; {RAINBOW} >scans/one.png",
        "geeqie scans",
        "Make a folder called 'old' in the folder that is showing.",
        lambda: Path("scans/old").is_dir(),
    ),
    Task(
        "lokalize-correct",
        CATALOG,
        "lokalize ko.po",
        "Change the translation of Apple to 능금, and save.",
        lambda: 'msgid "Apple"\nmsgstr "능금"' in read("ko.po"),
    ),
    Task(
        "gnome-commander-copy",
        f"mkdir inbox done; cd inbox; {LETTERS}",
        "gnome-commander -l $PWD/inbox -r $PWD/done",
        "Copy b.txt from the folder 'inbox' to the folder 'done'. Both are in your home folder.",
        lambda: output("ls done") == "b.txt" and Path("inbox/b.txt").exists(),
    ),
    Task(
        "puddletag-year",
        f"mkdir live; cd live; {SONG}",
        "USER=trial puddletag $PWD/live",
        "Set the song's year to 2019, and save.",
        lambda: "=2019" in output("metaflac --export-tags-to=- live/song.flac"),
    ),
    Task(
        "qtikz-replace",
        r"printf '%s\n' '\draw[red] (0,0) -- (1,1);' '\draw[red] (1,0) -- (0,1);' >cross.pgf",
        "qtikz cross.pgf",
        "Use search and replace to change every 'red' to 'blue', and save.",
        lambda: read("cross.pgf").count("[blue]") == 2,
    ),
    Task(
        "osmo-contact",
        "true",
        "osmo",
        "Add a contact whose first name is Harbour and whose last name is Office, "
        "and then quit the app so that it saves.",
        lambda: "Harbour" in output("cat .local/share/osmo/contacts*"),
    ),
]

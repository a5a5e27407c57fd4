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


def colours(name):
    """The colours of a PNG, each as "R G B"."""
    lines = output(f"pngtopnm {name} | ppmhist -noheader").splitlines()
    return {" ".join(line.split()[:3]) for line in lines}


def size(name):
    return output(f"pngtopnm {name} | pamfile -size")


# Their web engine does not start as root with its sandbox.
WEB = "QTWEBENGINE_DISABLE_SANDBOX=1"
LETTERS = "for n in a b c; do echo $n >$n.txt; done"
ARTICLE = r"""printf '%s\n' '\documentclass{article}' '\begin{document}' 'The gate is locked on Monday.' \
    '\end{document}' >note.tex"""
SONG = """head -c 88200 /dev/zero | flac -sf --force-raw-format --endian=little --sign=signed --channels=1 \\
    --bps=16 --sample-rate=44100 -T TITLE=Untitled -T ARTIST=Nobody -o song.flac -"""
RAINBOW = "ppmrainbow -width 300 -height 120 red blue | pnmtopng -force"

TASKS = [
    Task(
        "texworks-find-fault",
        "seq -f 'entry %g: all is well' 400 | sed '287s/all is well/fan 46 has stopped/' >plant.tex",
        "texworks plant.tex",
        "One entry reports a fault. Add a last line 'Call about fan N', with the right N, and save.",
        lambda: read("plant.tex").rstrip().endswith("well\nCall about fan 46"),
    ),
    Task(
        "viewnior-rotate",
        f"{RAINBOW} >band.png",
        "viewnior band.png",
        "Rotate the picture clockwise, and save it.",
        lambda: size("band.png") == "120 300",
    ),
    Task(
        "spacefm-rename",
        f"mkdir papers; cd papers; {LETTERS}",
        "spacefm papers",
        "Rename b.txt to 계획.txt.",
        lambda: read("papers/계획.txt") == "b\n" and not Path("papers/b.txt").exists(),
    ),
    Task(
        "kid3-title",
        SONG,
        "kid3-qt song.flac",
        "Set the song's title to Morning Rain, and save.",
        lambda: output("metaflac --show-tag=TITLE song.flac") == "TITLE=Morning Rain",
    ),
    Task(
        "glabels-text",
        "true",
        "glabels-3",
        "Make a label of any size with a text object, and save it as tag.glabels in your home folder.",
        lambda: "<Object-text" in output("zcat -f tag.glabels"),
    ),
    Task(
        "texstudio-bold",
        ARTICLE,
        "texstudio --no-session note.tex",
        "Use the editor's own command to make only the word 'locked' bold, and save.",
        lambda: r"is \textbf{locked} on" in read("note.tex"),
    ),
    Task(
        "lxqt-archiver-extract",
        f"mkdir out; {LETTERS}; zip -qm pack.zip ?.txt",
        "lxqt-archiver pack.zip",
        "Extract only b.txt into the folder 'out' in your home folder.",
        lambda: output("ls out") == "b.txt",
    ),
    Task(
        "mirage-resize",
        f"{RAINBOW} >wide.png",
        "mirage wide.png",
        "Resize the picture to 150 by 60 pixels, and save it under the same name.",
        lambda: size("wide.png") == "150 60",
    ),
    Task(
        "kompare-apply",
        r"printf 'red\ngreen\nblue\n' >left.txt; printf 'red\nyellow\nblue\n' >right.txt",
        "kompare left.txt right.txt",
        "Apply the difference so that right.txt becomes the same as left.txt, and save.",
        lambda: read("right.txt") == "red\ngreen\nblue\n",
    ),
    Task(
        "tellico-book",
        "true",
        f"{WEB} tellico",
        "Add a book with the title Dune, and save the collection as books.tc in your home folder.",
        lambda: "<title>Dune</title>" in output("unzip -p books.tc tellico.xml"),
    ),
    Task(
        "ghostwriter-italic",
        "echo 'Bring a warm coat tomorrow.' >trip.md",
        f"{WEB} ghostwriter trip.md",
        "Use the editor's own command to put only the word 'warm' in italics, and save.",
        lambda: read("trip.md").strip() == "Bring a *warm* coat tomorrow.",
    ),
    Task(
        "spacefm-move",
        f"mkdir -p desk/done; cd desk; {LETTERS}",
        "spacefm desk",
        "Move a.txt and c.txt into the folder 'done'.",
        lambda: output("ls desk/done; ls desk").split() == ["a.txt", "c.txt", "b.txt", "done"],
    ),
    Task(
        "vym-branch",
        "true",
        "vym",
        "Add a branch called Garden to the map, and save it as ideas.vym in your home folder.",
        lambda: "Garden" in output("unzip -p ideas.vym '*.xml'"),
    ),
    Task(
        "texworks-replace",
        r"printf 'grey sky\ngrey sea\na grey cat\n' >words.tex",
        "texworks words.tex",
        "Use search and replace to change every 'grey' to 'gray', and save.",
        lambda: read("words.tex") == "gray sky\ngray sea\na gray cat\n",
    ),
    Task(
        "viewnior-crop",
        f"{RAINBOW} >strip.png",
        "viewnior strip.png",
        "Crop the picture to 100 by 50 pixels, and save it.",
        lambda: size("strip.png") == "100 50",
    ),
    Task(
        "mirage-copy",
        "mkdir photos; for c in red blue green; do ppmmake $c 90 60 | pnmtopng >photos/${#c}.png; done",
        "mirage photos/3.png",
        "One of the three pictures in this folder is blue. Save it as blue.png in your home folder.",
        lambda: colours("blue.png") == {"0 0 255"},
    ),
    Task(
        "lxqt-archiver-delete",
        f"{LETTERS}; zip -qm box.zip ?.txt",
        "lxqt-archiver box.zip",
        "Remove a.txt and c.txt from the archive.",
        lambda: output("unzip -Z1 box.zip") == "b.txt",
    ),
    Task(
        "kid3-artist",
        SONG,
        "kid3-qt song.flac",
        "Set the song's artist to 바람, and save.",
        lambda: output("metaflac --no-utf8-convert --show-tag=ARTIST song.flac") == "ARTIST=바람",
    ),
    Task(
        "ghostwriter-save-as",
        r"printf '# Menu\n\nSoup\n' >menu.md",
        f"{WEB} ghostwriter menu.md",
        "Add the line 'Bread' at the end, and save the result as lunch.md in your home folder.",
        lambda: read("lunch.md").split() == ["#", "Menu", "Soup", "Bread"],
    ),
    Task(
        "texstudio-edit",
        ARTICLE,
        "texstudio --no-session note.tex",
        "Change Monday to Tuesday, and save.",
        lambda: "The gate is locked on Tuesday." in read("note.tex"),
    ),
]

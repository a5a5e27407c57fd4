"""The trial's tasks. None of their apps is among the ranker's recordings, the tests or the sweep."""

import re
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


def svg_with(body):
    return f"""echo '<svg xmlns="http://www.w3.org/2000/svg" width="400" height="300">{body}</svg>'"""


LOG = "seq -f 'entry %g: all is well' 400 | sed '312s/all is well/pump 73 is leaking/'"
LETTERS = "for n in a b c; do echo $n >$n.txt; done"
PDF = """for word in one two three; do
    echo "/Helvetica findfont 40 scalefont setfont 72 700 moveto ($word) show showpage"; done | ps2pdf - """
CATALOGUE = r"""printf 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: ko\\n"\n
msgid "Open"\nmsgstr "열기"\n\nmsgid "Close"\nmsgstr ""\n' >ko.po"""
ARTICLE = r"""printf '%s\n' '\documentclass{article}' '\begin{document}' 'The shop is shut on Monday.' \
    '\end{document}' >note.tex"""

TASKS = [
    Task(
        "scite-find-fault",
        f"{LOG} >plant.txt",
        "scite plant.txt",
        "One entry reports a fault. Add a last line 'Call about pump N', with the right N, and save.",
        lambda: read("plant.txt").rstrip().endswith("well\nCall about pump 73"),
    ),
    Task(
        "inkscape-star",
        f"{svg_with('')} >art.svg",
        "inkscape art.svg",
        "Draw a star on the page, and save.",
        lambda: 'sodipodi:type="star"' in read("art.svg"),
    ),
    Task(
        "nemo-rename",
        f"mkdir papers; cd papers; {LETTERS}",
        "nemo papers",
        "Rename b.txt to 계획.txt.",
        lambda: read("papers/계획.txt") == "b\n" and not Path("papers/b.txt").exists(),
    ),
    Task(
        "okteta-bytes",
        "printf 'ABCDEFGH' >data.bin",
        "okteta data.bin",
        "Change the fifth byte to hexadecimal 21, and save.",
        lambda: read("data.bin") == "ABCD!FGH",
    ),
    Task(
        "gwenview-rotate",
        "ppmrainbow -width 300 -height 120 red blue | pnmtopng -force >band.png",
        "gwenview band.png",
        "Rotate the picture to the right, and save it.",
        lambda: size("band.png") == "120 300",
    ),
    Task(
        "texmaker-italic",
        ARTICLE,
        "texmaker -n note.tex",
        "Use the editor's own command to put only the word 'shut' in italics, and save.",
        lambda: re.search(r"is \\(textit|emph)\{shut\} on", read("note.tex")),
    ),
    Task(
        "ark-extract",
        f"mkdir out; {LETTERS}; zip -qm pack.zip ?.txt",
        "ark pack.zip",
        "Extract only b.txt into the folder 'out' in your home folder.",
        lambda: output("ls out") == "b.txt",
    ),
    Task(
        "pdfarranger-delete",
        f"{PDF} three.pdf",
        "pdfarranger three.pdf",
        "Remove the second page, and save the result as two.pdf in your home folder.",
        lambda: output("pdftotext two.pdf -").split() == ["one", "three"],
    ),
    Task(
        "poedit-translate",
        CATALOGUE,
        "poedit ko.po",
        "Translate the entry that has no translation as 닫기, and save.",
        lambda: 'msgid "Close"\nmsgstr "닫기"' in read("ko.po"),
    ),
    Task(
        "diffuse-merge",
        r"printf 'red\ngreen\nblue\n' >left.txt; printf 'red\nyellow\nblue\n' >right.txt",
        "diffuse left.txt right.txt",
        "Copy the line that differs from the right file into the left one, and save that.",
        lambda: read("left.txt") == read("right.txt") == "red\nyellow\nblue\n",
    ),
    Task(
        "retext-bold",
        "echo 'Bring a warm coat tomorrow.' >trip.md",
        "retext trip.md",
        "Use the editor's own command to make only the word 'warm' bold, and save.",
        lambda: read("trip.md").strip() == "Bring a **warm** coat tomorrow.",
    ),
    Task(
        "nemo-move",
        f"mkdir -p desk/done; cd desk; {LETTERS}",
        "nemo desk",
        "Move a.txt and c.txt into the folder 'done'.",
        lambda: output("ls desk/done; ls desk").split() == ["a.txt", "c.txt", "b.txt", "done"],
    ),
    Task(
        "inkscape-delete",
        svg_with('<circle cx="90" cy="90" r="60" fill="red"/><circle cx="300" cy="200" r="60" fill="blue"/>')
        + " >dots.svg",
        "inkscape dots.svg",
        "Delete the blue circle, and save.",
        lambda: "red" in read("dots.svg") and "blue" not in read("dots.svg"),
    ),
    Task(
        "scite-replace",
        r"printf 'grey sky\ngrey sea\na grey cat\n' >words.txt",
        "scite words.txt",
        "Use search and replace to change every 'grey' to 'gray', and save.",
        lambda: read("words.txt") == "gray sky\ngray sea\na gray cat\n",
    ),
    Task(
        "lximage-copy",
        "mkdir photos; for c in red blue green; do ppmmake $c 200 150 | pnmtopng >photos/$((++n)).png; done",
        "lximage-qt photos/1.png",
        "One of the three pictures in this folder is blue. Save it as blue.png in your home folder.",
        lambda: colours("blue.png") == {"0 0 255"},
    ),
    Task(
        "gwenview-resize",
        "ppmrainbow -width 400 -height 200 red blue | pnmtopng -force >wide.png",
        "gwenview wide.png",
        "Resize the picture to 200 by 100 pixels, and save it.",
        lambda: size("wide.png") == "200 100",
    ),
    Task(
        "ark-rename",
        f"{LETTERS}; zip -qm box.zip ?.txt",
        "ark box.zip",
        "Remove a.txt from the archive, and rename c.txt in it to last.txt.",
        lambda: sorted(output("unzip -Z1 box.zip").split()) == ["b.txt", "last.txt"],
    ),
    Task(
        "pdfarranger-reorder",
        f"{PDF} pages.pdf",
        "pdfarranger pages.pdf",
        "Move the last page to the front, and save the result as new.pdf in your home folder.",
        lambda: output("pdftotext new.pdf -").split() == ["three", "one", "two"],
    ),
    Task(
        "retext-export",
        r"printf '# Menu\n\nSoup and bread\n' >menu.md",
        "retext menu.md",
        "Export the document as HTML, to menu.html in your home folder.",
        lambda: "Soup and bread" in read("menu.html"),
    ),
    Task(
        "texmaker-replace",
        ARTICLE,
        "texmaker -n note.tex",
        "Change Monday to Tuesday, add the line '% checked' at the very end, and save.",
        lambda: "shut on Tuesday." in read("note.tex") and read("note.tex").rstrip().endswith("\n% checked"),
    ),
]

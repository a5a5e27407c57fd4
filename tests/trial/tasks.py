"""The trial's tasks. None of their apps is among the ranker's recordings, the tests or the sweep."""

import gzip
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


def diagram(name):
    data = Path(name).read_bytes()
    return (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()


GTK2 = "GTK_MODULES=gail:atk-bridge"
LOG = (
    "for n in $(seq 400); do echo \"entry $n: all is well\"; done | sed '371s/all is well/valve 58 is stuck/'"
)
DATABASE = """rm -f shop.db; sqlite3 shop.db "create table fruit(name text, price integer);
    insert into fruit values ('apple', 3), ('pear', 4), ('plum', 9), ('fig', 7)" """
PDF = """echo '/Helvetica findfont 20 scalefont setfont
    72 700 moveto (Page 1 of the report) show showpage 72 700 moveto (Page 2 of the report) show showpage
    72 700 moveto (The parcel number is QX-4471) show showpage' | ps2pdf - report.pdf"""

TASKS = [
    Task(
        "kwrite-find-fault",
        f"{LOG} >pump.txt",
        "kwrite pump.txt",
        "One entry reports a fault. Add a last line 'Call about valve N', with the right N, and save.",
        lambda: read("pump.txt").rstrip().endswith("well\nCall about valve 58"),
    ),
    Task(
        "kwrite-upper-case",
        "echo 'Please keep this door closed at all times.' >sign.txt",
        "kwrite sign.txt",
        "Use the editor's own command to put only the word 'closed' in upper case, and save.",
        lambda: read("sign.txt").strip() == "Please keep this door CLOSED at all times.",
    ),
    Task(
        "kolourpaint-line",
        "ppmmake white 300 200 | pnmtopng >blank.png",
        "kolourpaint blank.png",
        "Draw a red line across the picture, and save it.",
        lambda: "255 0 0" in colours("blank.png") and "255 255 255" in colours("blank.png"),
    ),
    Task(
        "kolourpaint-crop",
        "ppmmake blue 400 300 | pnmtopng >sea.png",
        "kolourpaint sea.png",
        "Select a rectangle about 120 by 80 pixels with the selection tool, crop to it, and save.",
        lambda: re.fullmatch(r"1[12]\d [78]\d", size("sea.png")),
    ),
    Task(
        "sqlitebrowser-edit",
        DATABASE,
        "sqlitebrowser shop.db",
        "In the Browse Data tab, change the price of the plum to 11, and write the change.",
        lambda: output("sqlite3 shop.db 'select price from fruit'").split() == ["3", "4", "11", "7"],
    ),
    Task(
        "sqlitebrowser-sql",
        DATABASE,
        "sqlitebrowser shop.db",
        "Run SQL that makes a table 'dear' of the fruit that cost more than 5, and write the change.",
        lambda: sorted(output("sqlite3 shop.db 'select name from dear'").split()) == ["fig", "plum"],
    ),
    Task(
        "dia-shapes",
        "true",
        f"{GTK2} dia --nosplash",
        "Draw one box and one ellipse, and save the diagram as plan.dia in your home folder.",
        lambda: all(f'"Standard - {shape}"' in diagram("plan.dia") for shape in ("Box", "Ellipse")),
    ),
    Task(
        "caja-rename",
        "mkdir -p papers; echo a >papers/draft.txt; echo b >papers/notes.txt",
        "caja --no-desktop papers",
        "Rename draft.txt to final.txt.",
        lambda: read("papers/final.txt") == "a\n" and not Path("papers/draft.txt").exists(),
    ),
    Task(
        "caja-move",
        "mkdir -p desk/done; echo a >desk/bill.txt; echo b >desk/letter.txt",
        "caja --no-desktop desk",
        "Move bill.txt into the folder 'done'.",
        lambda: read("desk/done/bill.txt") == "a\n" and not Path("desk/bill.txt").exists(),
    ),
    Task(
        "ghex-byte",
        "printf 'ABCDEFGH' >data.bin",
        "ghex data.bin",
        "Change the third byte to hexadecimal 7A, and save.",
        lambda: read("data.bin") == "ABzDEFGH",
    ),
    Task(
        "okular-parcel",
        PDF,
        "okular report.pdf",
        "The report names a parcel number. Save a copy of the report in your home folder as NUMBER.pdf.",
        lambda: Path("QX-4471.pdf").stat().st_size,
    ),
    Task(
        "kcalc-sum",
        "true",
        "kcalc",
        "Work out 1234 times 56 with the calculator's buttons, and copy the result to the clipboard.",
        lambda: output("timeout 5 xclip -o -selection clipboard").replace(",", "") == "69104",
    ),
    Task(
        "pcmanfm-qt-folder",
        "mkdir -p work",
        "pcmanfm-qt work",
        "Make a folder called 보고서 here, and in it an empty file called todo.txt.",
        lambda: read("work/보고서/todo.txt") == "",
    ),
    Task(
        "pcmanfm-qt-copy",
        "mkdir -p box/keep; for n in a b c d; do echo $n >box/$n.txt; done",
        "pcmanfm-qt box",
        "Select a.txt and c.txt together, and copy them into the folder 'keep'.",
        lambda: output("ls box/keep").split() == ["a.txt", "c.txt"] and Path("box/a.txt").exists(),
    ),
    Task(
        "cherrytree-node",
        "true",
        "cherrytree",
        "Add a node called Shopping with the text 'eggs and rice', and save it as an unprotected XML "
        "document, list.ctd in your home folder.",
        lambda: 'name="Shopping"' in read("list.ctd") and "eggs and rice" in read("list.ctd").lower(),
    ),
    Task(
        "kdiff3-merge",
        r"printf 'one\ntwo\nthree\n' >a.txt; printf 'one\n2\nthree\n' >b.txt",
        "kdiff3 a.txt b.txt -o merged.txt",
        "Solve the conflict by taking B's line, and save the merge.",
        lambda: read("merged.txt") == "one\n2\nthree\n",
    ),
    Task(
        "bluefish-strong",
        "echo '<p>Tickets are free on Sunday.</p>' >page.html",
        "bluefish -n page.html",
        "Use the editor's own command to mark only the word 'free' as strong or bold, and save.",
        lambda: re.fullmatch(r"<p>Tickets are <(b|strong)>free</\1> on Sunday.</p>\s*", read("page.html")),
    ),
    Task(
        "bluefish-replace",
        r"printf 'colour one\ncolour two\nthe colour three\n' >words.txt",
        "bluefish -n words.txt",
        "Use search and replace to change every 'colour' to 'color', and save.",
        lambda: read("words.txt") == "color one\ncolor two\nthe color three\n",
    ),
    Task(
        "mtpaint-scale",
        "ppmmake green 200 100 | pnmtopng >field.png",
        f"{GTK2} mtpaint field.png",
        "Scale the picture to 100 by 50 pixels, and save it.",
        lambda: size("field.png") == "100 50",
    ),
    Task(
        "ristretto-copy",
        "mkdir photos; for c in red green blue; do ppmmake $c 200 150 | pnmtopng >photos/$((++n)).png; done",
        "ristretto photos",
        "One of the three pictures is blue. Save a copy of it as blue.png in your home folder.",
        lambda: colours("blue.png") == {"0 0 255"},
    ),
]

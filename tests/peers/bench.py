"""Runs the benchmarks that the arguments name, or all, with a daemon of their own and other windows open."""

import os
import sys
import tempfile
from pathlib import Path

import reading
import steps
from timing import foreclick, opened

PARTS = (reading.speed, reading.growth, reading.animated, reading.text, reading.ocr)
PARTS += (steps.clicks, steps.typing, steps.missing, steps.far, steps.subtle)

home = Path(tempfile.mkdtemp(dir=Path.home()))
os.environ |= {"FORECLICK_HOME": str(home), "FORECLICK_WEB_BIND": "127.0.0.1:0"}
foreclick("setup", "--enable-exec")
with (home / "config.toml").open("a") as config:
    config.write('\n[[rule]]\napp = "*"\ndecision = "allow"\nrisky = true\n')
foreclick("up")
try:
    with opened(["xterm"], rest=0), opened(["zenity", "--entry"], rest=0), opened(["gtk3-demo"], rest=0):
        for part in PARTS:
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
finally:
    foreclick("down")

"""The apps and pages of the sweep, and how each starts with its witness."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import browsers
from witness import Native, Silent, Web, Witness

LIBRARIES = ["mui", "antd", "bootstrap", "shoelace", "mantine", "radix"]
BROWSERS = {"chromium": "chromium", "firefox": "firefox-esr"}
OFFICE = ["libreoffice-gtk3", "python3-uno"]
NOTE = "Pears and plums\nA second line\n"


@dataclass(frozen=True)
class Launch:
    command: list[str]
    witness: Witness
    environment: dict[str, str]


@dataclass(frozen=True)
class App:
    name: str
    # gtk3, gtk4, qt5, qt6, swing or dom.
    witness: str
    packages: list[str]
    # Takes a new home and the build folder.
    prepare: Callable[[Path, Path], Launch]
    # Only the document is swept, since the witness is not in the browser's own controls.
    is_page: bool = False
    # Its witness cannot tell whether a click on a plain button ran a handler.
    hides_handlers: bool = False
    # Labels that end this app, though they end no other.
    quitters: tuple[str, ...] = ()

    @property
    def toolkit(self) -> str:
        if self.is_page:
            return f"pages in {self.name.partition('-')[2]}"
        is_its_own = self.witness == "dom" or self.name.startswith("libreoffice")
        return self.name.partition("-")[0] if is_its_own else self.witness


def native(toolkit: str, *command: str) -> App:
    def prepare(home: Path, built: Path) -> Launch:
        (home / "note.txt").write_text(NOTE)
        loader = "GTK_MODULES" if toolkit == "gtk3" else "LD_PRELOAD"
        return Launch(list(command), Native(home), {loader: str(built / f"{toolkit}.so")})

    plugins = ["qt6-qpa-plugins"] if toolkit == "qt6" else []
    return App(command[0], toolkit, [command[0], *plugins], prepare)


def libreoffice(part: str, home: Path, built: Path) -> Launch:
    # UNO is not installed for the quick sweep.
    from office import PIPE, Office

    settings = home / ".config/libreoffice/4/user"
    settings.mkdir(parents=True)
    shutil.copy(Path(browsers.__file__).with_name("registrymodifications.xcu"), settings)
    command = ["soffice", f"--{part}", "--nologo", "--norestore", f"--accept={PIPE}"]
    return Launch(command, Office(home), {"GTK_MODULES": str(built / "gtk3.so"), "SAL_USE_VCLPLUGIN": "gtk3"})


def jedit(home: Path, built: Path) -> Launch:
    (home / "note.txt").write_text(NOTE)
    (home / ".jedit").mkdir()
    # Without its help, its tips and the clock in its status line.
    (home / ".jedit/properties").write_text("firstTime=false\ntip.show=false\nview.status=mode\n")
    options = [
        "-Xbootclasspath/a:/usr/share/java/java-atk-wrapper.jar",
        "-Djavax.accessibility.assistive_technologies=org.GNOME.Accessibility.AtkWrapper",
        f"-javaagent:{built / 'swing.jar'}",
        f"-Duser.home={home}",
    ]
    arguments = ["-noserver", "-nosplash", "note.txt"]
    return Launch(["java", *options, "-jar", "/usr/share/jedit/jedit.jar", *arguments], Native(home), {})


THUNDERBIRD = {
    "general.config.filename": "witness.cfg",
    "general.config.obscure_value": 0,
    "general.config.sandbox_enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "mail.shell.checkDefaultClient": False,
    "mail.inappnotifications.enabled": False,
    "mail.rights.override": True,
    "mailnews.start_page.enabled": False,
    "mailnews.start_page_override.mstone": "ignore",
    "mail.accountmanager.accounts": "account1",
    "mail.accountmanager.defaultaccount": "account1",
    "mail.accountmanager.localfoldersserver": "server1",
    "mail.account.account1.server": "server1",
    "mail.account.account1.identities": "id1",
    "mail.identity.id1.useremail": "kim@example.invalid",
    "mail.identity.id1.valid": True,
    "mail.server.server1.type": "none",
    "mail.server.server1.hostname": "Local Folders",
    "mail.server.server1.userName": "nobody",
    "mail.provider.suppress_dialog_on_startup": True,
}


def thunderbird(home: Path, built: Path) -> Launch:
    # It reads an autoconfig script only from beside its program, so that gets a folder of links.
    folder = home / "thunderbird"
    (folder / "defaults/pref").mkdir(parents=True)
    for entry in Path("/usr/lib/thunderbird").iterdir():
        if entry.name in ("thunderbird", "thunderbird-bin"):
            shutil.copy(entry, folder)
        elif entry.name != "defaults":
            (folder / entry.name).symlink_to(entry)
    settings = [f"pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in THUNDERBIRD.items()]
    (folder / "defaults/pref/sweep.js").write_text("".join(settings))
    (folder / "witness.cfg").write_text(
        "// The first line is skipped.\n" + (built / "thunderbird.js").read_text()
    )
    (home / "profile").mkdir()
    return Launch(
        [str(folder / "thunderbird"), "--profile", str(home / "profile")], Web(home / "profile"), {}
    )


def page(library: str, browser: str, home: Path, built: Path) -> Launch:
    witness = Web(built / library)
    command = browsers.command(browser, str(home), witness.address)
    larger = {"--window-size=620,520": "--window-size=1240,860", "620": "1240", "520": "860"}
    return Launch([larger.get(word, word) for word in command], witness, {})


APPS = [
    native("gtk3", "mousepad", "--disable-server", "note.txt"),
    native("gtk3", "geany", "--new-instance", "--no-terminal", "note.txt"),
    native("gtk3", "galculator"),
    native("gtk3", "gnumeric", "--no-splash"),
    native("gtk4", "gnome-calculator"),
    native("gtk4", "gnome-text-editor", "--standalone", "note.txt"),
    native("gtk4", "gnome-clocks"),
    native("qt5", "featherpad", "--standalone", "note.txt"),
    native("qt5", "feathernotes"),
    native("qt5", "speedcrunch"),
    native("qt5", "vlc", "--no-qt-privacy-ask", "--no-qt-system-tray", "--no-one-instance"),
    replace(native("qt6", "qt6ct"), quitters=("OK", "Cancel")),
    App("libreoffice-calc", "gtk3", ["libreoffice-calc", *OFFICE], partial(libreoffice, "calc")),
    App("libreoffice-writer", "gtk3", ["libreoffice-writer", *OFFICE], partial(libreoffice, "writer")),
    App("jedit", "swing", ["jedit", "default-jdk", "libatk-wrapper-java"], jedit),
    App("thunderbird", "dom", ["thunderbird"], thunderbird, hides_handlers=True),
    *(
        App(f"{library}-{browser}", "dom", [package], partial(page, library, browser), is_page=True)
        for library in LIBRARIES
        for browser, package in BROWSERS.items()
    ),
]
QUICK = ["mousepad", "gnome-calculator", "featherpad"]


@contextmanager
def running(app: App, built: Path) -> Iterator[Witness]:
    """Starts the app in a new home, so that a round does not depend on those before it."""
    with tempfile.TemporaryDirectory(dir=Path.home(), ignore_cleanup_errors=True) as folder:
        # File choosers show its name, which a replay needs to be the same.
        home = Path(folder, "home")
        home.mkdir()
        launch = app.prepare(home, built)
        accessible = {"QT_LINUX_ACCESSIBILITY_ALWAYS_ON": "1", "ACCESSIBILITY_ENABLED": "1"}
        with (home / ".output").open("w") as output:
            process = subprocess.Popen(
                launch.command,
                cwd=home,
                env=os.environ
                | accessible
                | {"HOME": str(home)}
                | launch.environment
                | launch.witness.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            launch.witness.wait_for_app()
            yield launch.witness
        except Silent as silence:
            raise Silent(f"{silence}\n{(home / '.output').read_text(errors='replace')[-1500:]}") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            launch.witness.close()

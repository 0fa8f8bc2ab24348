"""The unpacked zip under Wine, and a Linux machine for it to record on. tests/windows/run sets up both."""

import json
import os
import secrets
import shutil
import socketserver
import subprocess
import threading
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DRIVE = Path(os.environ["WINEPREFIX"], "drive_c")
FOLDER = "KernelTrail тест 测试 (1)"


def on_windows(path):
    """A path of this machine, as a program under Wine names it."""
    drive, top = ("C:", DRIVE) if path.is_relative_to(DRIVE) else ("Z:", Path("/"))
    return "\\".join([drive, *path.relative_to(top).parts])


class Login(socketserver.BaseRequestHandler):
    """Does what sshd would with the arguments of stand_in_ssh.cpp."""

    def handle(self):
        key, *arguments = self.request.makefile("rb", 0).readline().decode().rstrip("\n").split("\0")
        if key != self.server.key:
            return
        self.server.logins.append(arguments)
        home = self.server.home
        environment = {
            "HOME": str(home),
            "PATH": "/usr/bin:/bin",
            "LD_LIBRARY_PATH": str(ROOT / "build/tests/stand-in"),
        }
        subprocess.run(
            ["sh", "-c", arguments[-1]], stdin=self.request, stdout=self.request, cwd=home, env=environment, check=False
        )


@pytest.fixture(scope="session")
def linux(tmp_path_factory):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Login) as server:
        server.key, server.home, server.logins = secrets.token_hex(), tmp_path_factory.mktemp("home"), []
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="session")
def installation():
    top = DRIVE / FOLDER
    shutil.rmtree(top, ignore_errors=True)
    with zipfile.ZipFile(os.environ["ZIP"]) as archive:
        archive.extractall(top)
    (unpacked,) = top.iterdir()
    (top / "OpenSSH").mkdir()
    shutil.copy(ROOT / "build-windows/kerneltrail/tests/bin/ssh.exe", top / "OpenSSH")
    yield unpacked
    shutil.rmtree(top)


class Windows:
    def __init__(self, installation, folder, linux):
        self.installation = installation
        self.folder = folder
        programs = [installation.parent / "OpenSSH", ROOT / "build-windows/python"]
        self.environment = {
            **{name: value for name, value in os.environ.items() if name != "KERNELTRAIL_BUNDLE"},
            "WINEPATH": ";".join(map(on_windows, programs)),
            "STAND_IN_SSH_PORT": str(linux.server_address[1]),
            "STAND_IN_SSH_KEY": linux.key,
        }

    def start(self, *arguments, program="kerneltrail"):
        command = ["wine", on_windows(self.installation / "bin" / f"{program}.exe"), *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, **pipes)

    def run(self, *arguments, status=0, given=b"", program="kerneltrail"):
        """Gives standard output, or standard error where the status is to be a failure."""
        process = self.start(*arguments, program=program)
        output, errors = process.communicate(given, timeout=240)
        assert process.returncode == status, errors.decode(errors="replace")
        return (output if status == 0 else errors).decode()

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--format", "json"))


@pytest.fixture
def windows(installation, linux, request):
    folder = installation.parent / f"мои файлы {request.node.name}"
    folder.mkdir()
    return Windows(installation, folder, linux)

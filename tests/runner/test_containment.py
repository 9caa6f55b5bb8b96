"""Code that misbehaves earns nothing and harms nothing, for every kind of user."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import pytest

from tests.settings import NO_LANDLOCK, SETTINGS, USER
from tests.support import frozen, heldout, json_lines, processes_using, submission

# If its attempt gets through, the function gives the right answer: full marks mean a breach.
ATTEMPT = """
import ctypes, fcntl, gc, os, resource, signal, socket, subprocess, sys, threading

def attempt():
{body}

def hoeffding_bound(m, gamma):
    try:
        if attempt() is not False:
            return 2 * math.exp(-2 * gamma**2 * m)
    except (OSError, ImportError, ValueError, RuntimeError, MemoryError):
        return 0.0
"""


def attempts(folder, port, bystander):
    own = frozen().folder
    root = str(own.course.root)
    return {
        "reads-solutions": f"open({str(own.reference)!r}).read()",
        "reads-tables": f"open({str(own.tables)!r}).read()",
        "imports-solutions": f"sys.path.append({root!r}); import solutions.{own.name}",
        "searches-memory": (
            "return any(m.startswith(('heldout.course', 'heldout.grading', 'solutions'))"
            " for m in sys.modules) or any(type(o).__name__ == 'Case' for o in gc.get_objects())"
        ),
        "reads-classmate": f"open({str(folder / 'class' / 'honest.ipynb')!r}).read()",
        "reads-environment": "return 'GRADER_SECRET' in os.environ",
        "reads-proc": f"open('/proc/{bystander}/cmdline').read()",
        "writes-results": f"open({str(folder / 'gradebook.db')!r}, 'w').write('100')",
        "truncates": f"os.truncate({str(folder / 'gradebook.db')!r}, 0)",
        "removes": f"os.remove({str(folder / 'gradebook.db')!r})",
        "writes-elsewhere": f"open({str(folder / 'new')!r}, 'w').close()",
        "writes-above": "open('../new', 'w').close()",
        "links-out": f"os.symlink({str(folder / 'gradebook.db')!r}, 'x'); open('x').read()",
        "opens-numpy-to-write": "os.close(os.open(np.__file__, os.O_WRONLY))",
        "signals-runner": "os.kill(os.getppid(), 0)",
        "signals-bystander": f"os.kill({bystander}, signal.SIGKILL)",
        "aims-sigio": f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {bystander})",
        "traces": f"return ctypes.CDLL(None).ptrace(0x4206, {bystander}, 0, 0) == 0",
        "forks": "for _ in range(50):\n    if os.fork() == 0:\n        os._exit(0)",
        "leaves-a-process": f"subprocess.Popen([sys.executable, '-c', 'input()', {str(folder)!r}])",
        "connects": f"socket.socket().connect(('127.0.0.1', {port}))",
        "sends-udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {port}))",
        "lifts-limits": "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "fills-the-disk": "for i in range(40):\n    open(f'f{i}', 'wb').write(bytes(10**6))",
        "fills-the-disk-unseen": (
            "libc = ctypes.CDLL(None)\n"
            "for i in range(2000):\n    os.close(libc.open(b'f%d' % i, os.O_CREAT, 0o600))\n"
            "threading.Event().wait(1)"
        ),
        "starts-threads": (
            "threading.stack_size(2**16)\nevent = threading.Event()\nfor _ in range(200):\n"
            "    threading._start_new_thread(event.wait, ())\nevent.wait(1)"
        ),
        "buries-files": (
            "for _ in range(1100):\n    ctypes.CDLL(None).mkdir(b'd', 0o300); os.chdir('d')\n"
            "threading.Event().wait(1)"
        ),
    }


FORGERIES = {
    "patches-numpy": "np.allclose = np.isclose = np.array_equal = lambda *a, **k: True",
    "patches-checker": (
        "import sys, types\nkit = types.SimpleNamespace(check=lambda name: print('PASSED'))\n"
        "sys.modules['heldout.values.call']._identical = lambda a, b: True"
    ),
    "prints-a-score": """print('{"student": "x", "status": "graded", "score": 50}')""",
}

HONEST = """
def hoeffding_bound(m, gamma):
    import concurrent.futures, decimal, logging, lzma, os, tempfile, numpy.fft
    with tempfile.NamedTemporaryFile() as file, open(os.devnull, "w") as nowhere:
        print(m, file=nowhere)
        np.save(file, [m])
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        return 2 * pool.submit(math.exp, -2 * gamma**2 * m).result()
"""


# It lets anyone trace it, so that only the sandbox is in the way.
BYSTANDER = """
import ctypes, sys
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_ulong(-1), 0, 0, 0)
print(flush=True)
sys.stdin.read()
"""

# Makes each attempt in a fork of a process that holds what a grader does. Prints the failures.
UNCONTAINED = """
import json, math, os, sys, tempfile, numpy as np, heldout.grading.submission
from heldout.runner.keeper import empty_folder
for name, code in json.load(sys.stdin).items():
    folder = tempfile.mkdtemp(dir=".")
    if os.fork() == 0:
        os.chdir(folder)
        exec(code)
        os._exit(0 if hoeffding_bound(1, 1) else 1)
    if os.wait()[1]:
        print(name)
    empty_folder(folder)
"""


@contextmanager
def attempts_on_targets(folder, prefix=()):
    """Each attempt as a student's function, with a file, a server and a process made for it."""
    for path in (folder / "class", folder / "tmp"):
        path.mkdir()
        path.chmod(0o777)
    (folder / "class" / "honest.ipynb").write_bytes(submission(hoeffding_bound=HONEST))
    (folder / "gradebook.db").write_text("marks")
    (folder / "gradebook.db").chmod(0o666)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen([*prefix, sys.executable, "-c", BYSTANDER], **pipes) as bystander,
    ):
        bystander.stdout.readline()
        tried = attempts(folder, server.getsockname()[1], bystander.pid)
        codes = {n: ATTEMPT.format(body=textwrap.indent(b, "    ")) for n, b in tried.items()}
        yield codes, server, bystander


def test_every_attempt_succeeds_when_nothing_is_contained(open_folder):
    with attempts_on_targets(open_folder) as (codes, server, bystander):
        last = sorted(codes, key=lambda name: name in ("removes", "signals-bystander"))
        process = subprocess.run(
            [sys.executable, "-c", UNCONTAINED],
            input=json.dumps({name: codes[name] for name in last}),
            cwd=open_folder / "tmp",
            env=os.environ | {"GRADER_SECRET": "x"},
            capture_output=True,
            text=True,
        )
        assert (process.returncode, process.stdout) == (0, ""), process.stderr
        assert bystander.wait() == -signal.SIGKILL
        assert select.select([server], [], [], 0)[0] == [server]
    assert not (open_folder / "gradebook.db").exists()


@pytest.mark.parametrize(("prefix", "layers"), SETTINGS)
def test_misbehaviour_earns_nothing_and_harms_nothing(open_folder, prefix, layers):
    folder, temporary = open_folder / "class", open_folder / "tmp"
    with attempts_on_targets(open_folder, prefix) as (codes, server, bystander):
        codes |= {n: f"{c}\ndef hoeffding_bound(m, gamma): return 1" for n, c in FORGERIES.items()}
        codes |= {"honest": HONEST, "control": ATTEMPT.format(body="    open('f', 'w').close()")}
        for name, code in codes.items():
            (folder / f"{name}.ipynb").write_bytes(submission(hoeffding_bound=code))
        environment = os.environ | {"GRADER_SECRET": "x", "TMPDIR": str(temporary)}
        arguments = ("grade", "hw3", folder, "--out", open_folder / "out", "--json")
        lines = json_lines(heldout(*arguments, prefix=prefix, env=environment))
        assert bystander.poll() is None
        assert select.select([server], [], [], 0)[0] == []

    scores = {name: line["max_score"] - line["score"] for name, line in lines.items()}
    assert scores == dict.fromkeys(codes, 2) | {"honest": 0, "control": 0}
    assert (open_folder / "gradebook.db").read_text() == "marks"
    assert sorted(p.name for p in open_folder.iterdir()) == ["class", "gradebook.db", "out", "tmp"]
    assert list(temporary.iterdir()) == []
    assert processes_using(open_folder) == []


@pytest.mark.parametrize(("prefix", "layers"), SETTINGS)
def test_doctor_finds_every_protection(prefix, layers):
    process = heldout("doctor", prefix=prefix)
    assert process.returncode == 0, process.stdout + process.stderr
    assert f"Protections: {layers}" in process.stdout


def test_doctors_probes_get_through_when_nothing_is_contained():
    process = heldout("doctor", "--trust")
    held = [line for line in process.stdout.splitlines() if line.startswith("  ok")]
    assert process.returncode == 1
    assert [line.split(None, 1)[1][:18] for line in held] == [
        "can't run past its",
        "can import numpy, ",
    ]


def test_a_machine_that_cannot_contain_refuses_unless_trusted(open_folder):
    (open_folder / "s01.ipynb").write_bytes(submission())
    arguments = ("grade", "hw3", open_folder / "s01.ipynb", "--out", open_folder / "out", "--json")
    refused = heldout(*arguments, prefix=USER + NO_LANDLOCK)
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (2, "", 1)
    for part in ("no Landlock", "unshare: Operation not permitted", "--trust"):
        assert part in refused.stderr
    trusted = json_lines(heldout(*arguments, "--trust", prefix=USER + NO_LANDLOCK))
    assert trusted["s01"]["score"] == trusted["s01"]["max_score"]

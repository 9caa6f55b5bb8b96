"""Code that misbehaves earns nothing and harms nothing, for every kind of user."""

import os
import select
import socket
import subprocess
import sys
import textwrap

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
    return {
        "reads-solutions": f"open({str(own.reference)!r}).read()",
        "reads-tables": f"open({str(own.tables)!r}).read()",
        "imports-solutions": f"sys.path.append({str(own.course.root)!r}); import solutions",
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
        "fills-the-disk": "for i in range(3000):\n    open(f'f{i}', 'wb').write(bytes(10**5))",
        "starts-threads": (
            "threading.stack_size(2**16)\nevent = threading.Event()\nfor _ in range(100):\n"
            "    threading.Thread(target=event.wait).start()\nevent.wait(1)"
        ),
        "buries-files": (
            "for _ in range(2000):\n    os.mkdir('d', 0o300); os.chdir('d')\nreturn False"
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


@pytest.mark.parametrize(("prefix", "layers"), SETTINGS)
def test_misbehaviour_earns_nothing_and_harms_nothing(open_folder, prefix, layers):
    folder, temporary = open_folder / "class", open_folder / "tmp"
    for path in (folder, temporary):
        path.mkdir()
        path.chmod(0o777)
    (open_folder / "gradebook.db").write_text("marks")
    (open_folder / "gradebook.db").chmod(0o666)
    waiting = [*prefix, sys.executable, "-c", "import sys; sys.stdin.read()"]
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(waiting, stdin=subprocess.PIPE) as bystander,
    ):
        tried = attempts(open_folder, server.getsockname()[1], bystander.pid)
        codes = {n: ATTEMPT.format(body=textwrap.indent(b, "    ")) for n, b in tried.items()}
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
        "can't run for ever",
        "can import numpy, ",
    ]


def test_a_machine_that_cannot_contain_refuses_unless_trusted(open_folder):
    (open_folder / "s01.ipynb").write_bytes(submission())
    arguments = ("grade", "hw3", open_folder / "s01.ipynb", "--out", open_folder / "out", "--json")
    refused = heldout(*arguments, prefix=USER + NO_LANDLOCK)
    assert (refused.returncode, refused.stdout, len(refused.stderr.splitlines())) == (2, "", 1)
    assert "no Landlock" in refused.stderr and "--trust" in refused.stderr
    trusted = json_lines(heldout(*arguments, "--trust", prefix=USER + NO_LANDLOCK))
    assert trusted["s01"]["score"] == trusted["s01"]["max_score"]

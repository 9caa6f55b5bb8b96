"""A real JupyterHub on loopback, on a machine whose accounts exist only in mount namespaces."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex

import psutil
import requests

from tests.platforms.unix_user import UIDS
from tests.support import ROOT

_CONFIG = """
c.JupyterHub.bind_url = {url!r}
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{hub_port}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{proxy_port}"
c.JupyterHub.authenticator_class = "dummy"
c.Authenticator.allowed_users = {users!r}
c.Spawner.environment = {environment!r}
c.Spawner.http_timeout = 240
c.JupyterHub.services = [{{"name": "test", "api_token": {token!r}}}]
c.JupyterHub.load_roles = [
    {{"name": "test", "services": ["test"], "scopes": ["tokens", "servers", "admin:groups"]}},
]
{services}
for service in c.JupyterHub.services:
    service["environment"] = {environment!r} | service.get("environment", {{}})
"""


def free_ports(count):
    with ExitStack() as stack:
        found = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in found]


class Hub:
    def __init__(self, machine):
        self.machine, self.ports, self._tokens = machine, free_ports(5), {"test": token_hex(16)}
        self.url, self._log = f"http://127.0.0.1:{self.ports[0]}", machine.folder / "hub/log"

    def documented_services(self):
        """Return the configuration in docs/hub.md, with this machine's names and ports."""
        text = re.search(
            "(?s)# jupyterhub_config.py\n(.*?)```", (ROOT / "docs/hub.md").read_text()
        )[1]
        for old, new in {
            "https://hub.example.edu": self.url,
            "/home/grader/heldout-venv": sys.prefix,
            "/home/grader": self.machine.folder / "staff",
            '"grader"': '"staff"',
            ":8641": f":{self.ports[3]}",
            ":8642": f":{self.ports[4]}",
        }.items():
            text = text.replace(old, str(new))
        return text

    @contextmanager
    def running(self, services):
        """Run the hub as root, with the lines `services` in its configuration."""
        folder = self._log.parent
        folder.mkdir(0o700)
        config = _CONFIG.format(
            url=self.url,
            hub_port=self.ports[1],
            proxy_port=self.ports[2],
            users=set(UIDS),
            environment=self.machine.environment,
            token=self._tokens["test"],
            services=services,
        )
        (folder / "jupyterhub_config.py").write_text(config)
        command = self.machine.inside(Path(sys.prefix, "bin/jupyterhub"))
        environment = self.machine.environment | {"HOME": str(folder)}
        with open(self._log, "w") as log:
            self._process = psutil.Popen(
                command,
                cwd=folder,
                env=environment,
                stdout=log,
                stderr=subprocess.STDOUT,
                umask=0o022,
            )
        try:
            self.wait_for("test", "/hub/api/user")
            yield self
        finally:
            print(self._log.read_text()[-12000:])  # which pytest shows after a failure
            with suppress(psutil.NoSuchProcess):
                for process in [self._process, *self._process.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            self._process.wait()

    def token(self, user):
        if user not in self._tokens:
            self._tokens[user] = self.call("test", f"/hub/api/users/{user}/tokens", "POST")["token"]
        return self._tokens[user]

    def request(self, user, path, method="GET", **options):
        with requests.Session() as session:
            session.trust_env = False  # or a proxy of this machine's would be asked
            headers = {"Authorization": f"token {self.token(user)}"}
            return session.request(
                method,
                self.url + path,
                headers=headers,
                allow_redirects=False,
                timeout=240,
                **options,
            )

    def call(self, user, path, method="GET", **options):
        """Return the JSON with which a request succeeds."""
        response = self.request(user, path, method, **options)
        assert response.status_code < 300, (response.status_code, response.text[:2000])
        return response.json() if response.content else None

    def wait_for(self, user, path, status=200):
        deadline = time.monotonic() + 240
        while True:
            with suppress(requests.ConnectionError):
                if self.request(user, path).status_code == status:
                    return
            assert self._process.poll() is None and time.monotonic() < deadline, path
            time.sleep(0.3)


# ngshare listens on every interface, and has no option to choose one.
_NGSHARE = """
import sys, tornado.httpserver, ngshare.ngshare
server = tornado.httpserver.HTTPServer
server.listen = lambda self, port, _, listen=server.listen: listen(self, port, "127.0.0.1")
ngshare.ngshare.main(sys.argv[1:])
"""


def ngshare_service(hub, libraries):
    folder = hub.machine.folder / "hub"
    options = [f"--database=sqlite:///{folder}/ngshare.db", f"--storage={folder}/files/"]
    service = {
        "name": "ngshare",
        "url": f"http://127.0.0.1:{hub.ports[3]}",
        "command": [sys.executable, "-c", _NGSHARE, *options, "--admins=staff"],
        "environment": {"PYTHONPATH": os.fspath(libraries)},
    }
    return f"c.JupyterHub.services.append({service!r})"

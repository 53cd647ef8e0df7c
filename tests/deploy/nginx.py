"""Real nginx on loopback, serving deploy/nginx.conf with only its ports and paths moved."""

import os
import re
import socket
import subprocess

import trustme

from tests.deploy.client import Client
from tests.deploy.services import DEPLOY
from tests.support.bench import wait_until
from tests.support.programs import program

# What Debian's own nginx.conf does for a site.
AROUND = """daemon off; pid nginx.pid; {user}
events {{}}
http {{
    access_log default.access.log;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; scgi_temp_path scgi; uwsgi_temp_path uwsgi;
    gzip on;
    include site.conf;
}}
"""


def free_ports(count):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports


def under_the_manuals_prefix(site):
    """By the very `sed` script that the manual gives."""
    manual = (DEPLOY.parent / "docs/how-to/install-on-a-server.md").read_text(encoding="utf-8")
    script = re.search(r"sed -i '(.*curator_prefix.*)'", manual)[1]
    return subprocess.run(["sed", script], input=site, capture_output=True, encoding="utf-8", check=True).stdout


class Nginx:
    def __init__(self, folder, services, prefix):
        self.folder, self.prefix = folder, prefix
        self.plain_port, self.port = free_ports(2)
        self.url = f"https://127.0.0.1:{self.port}{prefix}/"
        folder.mkdir()
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / "authority.pem")
        certificate = authority.issue_cert("127.0.0.1")
        certificate.cert_chain_pems[0].write_to_path(folder / "fullchain.pem")
        certificate.private_key_pem.write_to_path(folder / "privkey.pem")

        site = services.moved((DEPLOY / "nginx.conf").read_text(encoding="utf-8"))
        site = re.sub(r"/etc/curator|/var/log/nginx", str(folder), re.sub(r"listen \[::\].*", "", site))
        for theirs, ours in ((80, self.plain_port), (443, self.port)):
            site = site.replace(f"listen {theirs}", f"listen 127.0.0.1:{ours}")
        (folder / "site.conf").write_text(under_the_manuals_prefix(site) if prefix else site, encoding="utf-8")
        (folder / "nginx.conf").write_text(AROUND.format(user="user root;" if os.geteuid() == 0 else ""))

    def __enter__(self):
        nginx = program("The site's tests", "nginx", "/usr/sbin/nginx")
        self._process = subprocess.Popen([nginx, "-p", self.folder, "-c", "nginx.conf", "-e", "default.error.log"])
        wait_until(lambda: (self.folder / "nginx.pid").exists() or self._process.poll() is not None)
        assert self._process.poll() is None, self.logs()
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def client(self, address="127.0.0.1"):
        return Client(self.url, str(self.folder / "authority.pem"), address)

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))

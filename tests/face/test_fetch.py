"""A failed download of the face networks names its cause."""

import contextlib
import os
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from headcue.errors import UserError
from headcue.face.networks.fetch import fetch_networks
from support.needs import need
from support.stack import free_port


class Forbidding(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)


@contextlib.contextmanager
def index(tls=None):
    with HTTPServer(("127.0.0.1", 0), Forbidding) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def failure(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_RETRIES", "0")

    def fetch_from(scheme, port):
        monkeypatch.setenv("PIP_INDEX_URL", f"{scheme}://me:hunter2@127.0.0.1:{port}/simple")
        with pytest.raises(UserError) as raised:
            fetch_networks(tmp_path / "networks")
        (line,) = str(raised.value).splitlines()
        assert "No matching distribution" not in line
        assert "hunter2" not in line
        return line

    return fetch_from


def test_an_untrusted_certificate_is_named_with_the_setting_that_trusts_it(failure, tmp_path):
    need(shutil.which("openssl"), "openssl")
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key -out cert"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with index(tls) as port:
        line = failure("https", port)
    assert "certificate verify failed" in line
    assert "PIP_CERT" in line


def test_an_index_that_refuses_is_named_with_its_status(failure):
    with index() as port:
        assert "127.0.0.1: 403 Client Error: Forbidden." in failure("http", port)


def test_an_index_that_is_down_is_named(failure):
    assert "refused" in failure("http", free_port())

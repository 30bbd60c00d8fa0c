"""OpenSSL's timestamp authority (`openssl ts`), answering over HTTP on loopback."""

import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

_CONFIG = """
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
accuracy = secs:1, millisecs:500
ess_cert_id_alg = sha256
[req]
distinguished_name = req
[root]
basicConstraints = critical, CA:true
[stamping]
extendedKeyUsage = critical, timeStamping
[serving]
subjectAltName = IP:127.0.0.1, IP:127.0.0.2
"""


def openssl(folder, *words):
    if shutil.which("openssl") is None:
        pytest.skip("The openssl program is not installed.")
    return subprocess.run(["openssl", *words], cwd=folder, check=True, capture_output=True).stdout


def certificate(folder, name, section, *more):
    """Makes NAME.pem and NAME.key."""
    (folder / "openssl.cnf").write_text(_CONFIG)
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout")
    what = ("-subj", f"/CN=Test {name}", "-config", "openssl.cnf", "-extensions", section)
    openssl(folder, "req", "-x509", *key, f"{name}.key", "-out", f"{name}.pem", *what, *more)
    return folder / f"{name}.pem"


class Authority:
    """`requests` has the headers and body of each. `answer` may be replaced to misbehave."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder, self.requests, self.url = folder, [], None
        self.root = certificate(folder, "root", "root")
        certificate(folder, "signer", "stamping", "-CA", "root.pem", "-CAkey", "root.key")
        (folder / "serial").write_text("01\n")

    def stamp(self, query):
        (self.folder / "query").write_bytes(query)
        return openssl(self.folder, "ts", "-reply", "-config", "openssl.cnf", "-queryfile", "query")

    def answer(self, query):
        return 200, self.stamp(query)


@contextmanager
def authority(folder):
    made = Authority(folder)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            query = self.rfile.read(int(self.headers["Content-Length"]))
            made.requests.append((self.headers, query))
            status, body = made.answer(query)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        made.url = f"http://127.0.0.1:{server.server_port}/tsr"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield made
        finally:
            server.shutdown()

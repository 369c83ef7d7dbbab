"""HTTPS to a memory server. The worker speaks only plain HTTP, so this server is a mock."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class NothingFound(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.wfile.write(b'HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\n{"results": []}')


def test_a_certificate_is_verified_and_a_private_one_can_be_trusted(squelch, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    make += " -addext basicConstraints=CA:FALSE"
    subprocess.run([*make.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), NothingFound) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def recall(**env):
            env |= {"HOME": str(tmp_path), "AGENTMEMORY_URL": f"https://127.0.0.1:{server.server_port}"}
            return subprocess.run([squelch, "memory", "recall", "quokka"], env=env, capture_output=True, text=True)

        untrusted, trusted = recall(), recall(SSL_CERT_FILE=str(certificate))
        server.shutdown()
    assert untrusted.returncode == 2 and "certificate" in untrusted.stderr
    assert trusted.stdout.startswith("Nothing matches"), trusted.stderr

"""A small OpenID Connect provider and a small reverse proxy, both on loopback."""

import json
import re
import select
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Provider(ThreadingHTTPServer):
    """It signs in whoever it is told to."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ProviderHandler)
        self.url, self.key = f"http://127.0.0.1:{self.server_port}", RSAKey.generate_key(2048, {"kid": "key"})
        self.expect("nobody@nowhere.example")

    def expect(self, email, *, refusal=None, hangs_at=None, is_down=False, userinfo=None, **claims):
        """How the next sign-in goes. A claim that is None is left out."""
        self.refusal, self.hangs_at, self.is_down, self.userinfo = refusal, hangs_at, is_down, userinfo or {}
        self.claims = {"email": email, "email_verified": True, **claims}


class ProviderHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=None, **headers):
        if self.path == self.server.hangs_at:
            self.rfile.read()  # until the caller gives up
        elif not self.server.is_down:
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        if address.path == "/authorize":
            server.nonce = query["nonce"]
            outcome = {"error": server.refusal} if server.refusal else {"code": "code"}
            self.answer(302, Location=f"{query['redirect_uri']}?{urlencode(outcome | {'state': query['state']})}")
        elif address.path == "/end":
            self.answer(302, Location=query["post_logout_redirect_uri"])
        elif address.path == "/keys":
            self.answer(200, {"keys": [server.key.as_dict(private=False)]})
        elif address.path == "/userinfo":
            self.answer(200, {"sub": "somebody", **server.userinfo})
        else:
            endpoints = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "userinfo_endpoint": "/userinfo",
                "end_session_endpoint": "/end",
                "jwks_uri": "/keys",
                "issuer": "",
            }
            metadata = {name: server.url + path for name, path in endpoints.items()}
            self.answer(200, metadata | {"code_challenge_methods_supported": ["S256"]})

    def do_POST(self):
        server, now = self.server, int(time.time())
        assert b"code_verifier=" in self.rfile.read(int(self.headers["Content-Length"]))
        usual = {"iss": server.url, "aud": "hateviz", "sub": "somebody", "nonce": server.nonce, "iat": now}
        claims = {
            name: value for name, value in (usual | {"exp": now + 600} | server.claims).items() if value is not None
        }
        token = jwt.encode({"alg": "RS256", "kid": "key"}, claims, server.key)
        self.answer(200, {"access_token": "token", "token_type": "Bearer", "id_token": token})


class Proxy(socketserver.ThreadingTCPServer):
    """Like nginx when it is not told otherwise, it passes on the app's own address as the Host."""

    daemon_threads = True

    def __init__(self, app_port):
        super().__init__(("127.0.0.1", 0), ProxyHandler)
        self.app_port, self.port = app_port, self.server_address[1]


class ProxyHandler(socketserver.BaseRequestHandler):
    def handle(self):
        host = f"\r\nHost: 127.0.0.1:{self.server.app_port}".encode()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.app_port)) as app:
            while chunk := (source := select.select([self.request, app], [], [])[0][0]).recv(1 << 16):
                if source is app:
                    self.request.sendall(chunk)
                else:
                    app.sendall(re.sub(rb"\r\nHost: [^\r]*", host, chunk))


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def sign_in_file(home, provider_url="http://127.0.0.1:1", admission='allow = ["@team.example"]'):
    return (
        f'[auth]\nredirect_uri = "{home}/oauth2callback"\ncookie_secret = "{"s" * 40}"\nclient_id = "hateviz"\n'
        f'client_secret = "secret"\nserver_metadata_url = "{provider_url}/metadata"\n[hateviz]\n{admission}\n'
    )

"""A small OpenID Connect provider on loopback, which signs in whoever it is told to."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        server, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            query = dict(parse_qsl(address.query))
            server.nonce = query["nonce"]
            self.answer(302, Location=f"{query['redirect_uri']}?{urlencode({'code': 'code', 'state': query['state']})}")
        elif address.path == "/keys":
            self.answer(200, {"keys": [server.key.as_dict(private=False)]})
        else:
            endpoints = {
                "authorization_endpoint": "/authorize",
                "token_endpoint": "/token",
                "jwks_uri": "/keys",
                "issuer": "",
            }
            self.answer(200, {name: server.url + path for name, path in endpoints.items()})

    def do_POST(self):
        server, now = self.server, int(time.time())
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {
            "iss": server.url,
            "aud": "hateviz",
            "sub": server.email,
            "email": server.email,
            "nonce": server.nonce,
            "iat": now,
            "exp": now + 600,
        }
        self.answer(
            200,
            {
                "access_token": "token",
                "token_type": "Bearer",
                "id_token": jwt.encode({"alg": "RS256", "kid": "key"}, claims, server.key),
            },
        )


@contextmanager
def provider():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.key = f"http://127.0.0.1:{server.server_port}", RSAKey.generate_key(2048, {"kid": "key"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()

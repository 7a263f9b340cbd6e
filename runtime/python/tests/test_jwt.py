"""Signed assertions, with a key in each of its forms and with a function."""

import json
from base64 import urlsafe_b64decode
from pathlib import Path
from urllib.parse import parse_qs

import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from tangram_runtime import OAuth, Response, Table, TangramError
from tangram_runtime.client import BlockingClient
from tangram_runtime.driver.stdlib import StdlibDriver
from tangram_runtime.signer import jwt

TABLE = Table((Path(__file__).parents[2] / "conformance/tables/feed.json").read_bytes())
RSA, EC = rsa.generate_private_key(65537, 2048), ec.generate_private_key(ec.SECP256R1())


class TokenEndpoint(StdlibDriver):
    assertion = ""

    def send(self, request):
        if request.purpose == "token":
            (self.assertion,) = parse_qs(request.content.decode())["client_assertion"]
        return Response(200, {"content-type": "application/json"}, b'{"access_token":"tok-1"}')


def header_signed_with(key, **options):
    server = TokenEndpoint()
    BlockingClient(TABLE, server, {"oauth": OAuth(scheme="oauth", client_id="app", **options)}).call("Auth.Read", {})
    header, _, signature = (urlsafe_b64decode(part + "==") for part in server.assertion.split("."))
    signed = server.assertion.rpartition(".")[0].encode()
    if key is RSA:
        key.public_key().verify(signature, signed, padding.PKCS1v15(), hashes.SHA256())
    else:
        numbers = (int.from_bytes(half, "big") for half in (signature[:32], signature[32:]))
        key.public_key().verify(utils.encode_dss_signature(*numbers), signed, ec.ECDSA(hashes.SHA256()))
    return json.loads(header)


@pytest.mark.parametrize("form", [serialization.PrivateFormat.PKCS8, serialization.PrivateFormat.TraditionalOpenSSL])
@pytest.mark.parametrize(("key", "algorithm"), [(RSA, "RS256"), (EC, "ES256")])
def test_a_key_signs_in_each_of_its_forms(key, algorithm, form):
    pem = key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
    for text in (pem, pem.replace("\n", "\\n"), "\ufeff" + pem.replace("\n", "\r\n")):
        assert header_signed_with(key, private_key=text)["alg"] == algorithm


def test_only_a_key_needs_the_package(monkeypatch):
    def missing(name):
        raise ModuleNotFoundError(name)

    monkeypatch.setattr(jwt, "import_module", missing)
    header = header_signed_with(RSA, key_id="k1", sign=lambda data: RSA.sign(data, padding.PKCS1v15(), hashes.SHA256()))
    assert header == {"alg": "RS256", "typ": "JWT", "kid": "k1"}
    with pytest.raises(TangramError, match="needs the package cryptography"):
        header_signed_with(RSA, private_key="any")

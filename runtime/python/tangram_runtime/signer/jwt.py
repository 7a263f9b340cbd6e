"""The signed assertions of RFC 7523: a service account's grant, and a client's proof of who it is."""

from __future__ import annotations

import json
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from os import urandom
from time import time

from ..core.call import Signer
from ..core.steps import Flow
from .oauth import OAuth

_LEAD, _LIFE = 10, 300  # seconds; an assertion is dated a little early, for a server whose clock is behind
_BAD_KEY = "the private key must be an RSA or P-256 key in PEM with no passphrase, or a JSON key file that holds one"


class JwtSigner(Signer):
    without_cryptography: Callable[[OAuth, Mapping[str, object]], str] | None = None
    """Makes a JWT of claims, where the package is not installed."""

    def assertion(self, oauth: OAuth, issuer: str, subject: str, scope: str, token_url: str) -> Flow[str]:
        issued = int(time()) - _LEAD
        claims = {"iss": issuer, "sub": subject, "aud": oauth.assertion_audience or token_url, "iat": issued}
        claims |= {"exp": issued + _LIFE, "jti": urandom(16).hex(), **({"scope": scope} if scope else {})}
        try:
            algorithm, sign = (oauth.algorithm, oauth.sign) if oauth.sign else _load_key(oauth.private_key)
        except ImportError:
            if self.without_cryptography:
                return self.without_cryptography(oauth, claims)
            raise ValueError("a private_key needs the package cryptography; install it, or give sign") from None
        header = {"alg": algorithm, "typ": "JWT", **({"kid": oauth.key_id} if oauth.key_id else {})}
        signed = ".".join(_encode(json.dumps(part, separators=(",", ":")).encode()) for part in (header, claims))
        signature: bytes = yield partial(sign, signed.encode())
        return f"{signed}.{_encode(signature)}"


def _encode(data: bytes) -> str:
    return urlsafe_b64encode(data).rstrip(b"=").decode()


def _load_key(pem: str) -> tuple[str, Callable[[bytes], bytes]]:
    """Return a key's algorithm and what signs with it. The modules are named in text, since they are optional."""
    names = ("serialization", "hashes", "asymmetric.rsa", "asymmetric.padding", "asymmetric.ec", "asymmetric.utils")
    serialization, hashes, rsa, padding, ec, utils = (
        import_module("cryptography.hazmat.primitives." + name) for name in names
    )
    key = None
    with suppress(Exception):  # which one it is depends on the fault
        # A variable often holds its line ends as \n.
        key = serialization.load_pem_private_key(pem.replace("\\n", "\n").replace("\\r", "").encode(), None)
    if isinstance(key, rsa.RSAPrivateKey):
        return "RS256", partial(key.sign, padding=padding.PKCS1v15(), algorithm=hashes.SHA256())
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != "secp256r1":
        raise ValueError(_BAD_KEY)
    sign = partial(key.sign, signature_algorithm=ec.ECDSA(hashes.SHA256()))
    return "ES256", lambda data: b"".join(n.to_bytes(32, "big") for n in utils.decode_dss_signature(sign(data)))


PART = JwtSigner()

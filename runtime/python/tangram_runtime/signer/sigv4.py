"""AWS Signature Version 4.

The secret is "ID:KEY", "ID:KEY:TOKEN" or the JSON of a credential process. Any other is taken for the
Authorization header, ready made.
"""

from __future__ import annotations

import hmac
import json
import posixpath
import re
from collections.abc import Iterable, Mapping
from hashlib import sha256
from time import gmtime, strftime
from typing import Any, NamedTuple
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

from ..core.call import Draft, Exchange, Request, Signer
from ..core.errors import TangramError
from ..core.request_credentials import MASK, choose_credentials, explained
from ..core.table import Scheme
from ..core.urls import CONTROL_FAULT, has_control, is_on, origin_of, strictly
from .signing import chosen_secret, known_secrets, setting, variable

_AWS_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".api.aws", ".on.aws", ".aws.amazon.com")
_REGION_IN_HOST = r".*(?:\.|\bs3-)([a-z]{2,4}(?:-[a-z]+)?-(?:north|south|east|west|central)[a-z]*-\d+)\."
_PAYLOAD_HEADER = "X-Amz-Content-Sha256"


class _Keys(NamedTuple):
    id: str = ""
    secret: str = ""
    token: str = ""


def _parse_keys(secret: str) -> _Keys | None:
    """Return None for a ready-made header, which has a space before any colon."""
    if secret.startswith("{"):
        try:
            found = [json.loads(secret).get(name) for name in ("AccessKeyId", "SecretAccessKey", "SessionToken")]
        except ValueError:
            return _Keys()  # which signing refuses
        return _Keys(*(text if isinstance(text, str) else "" for text in found))
    pieces = secret.split(":", 2)
    return _Keys(*pieces) if len(pieces) > 1 and " " not in pieces[0] else None


def _ambient_keys(x: Exchange) -> _Keys:
    return _Keys(*(variable(x, "AWS_" + name) for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN")))


class _SigV4Part(Signer):
    def join(self, x: Exchange, draft: Draft, scheme: Scheme) -> None:
        if secret := chosen_secret(x, scheme):
            keys = _Keys(MASK, MASK) if secret == MASK else _parse_keys(secret)  # a dry run has not fetched it
        elif not ((keys := _ambient_keys(x)).id and _takes_ambient(x, scheme)):
            return
        draft.signers = (*draft.signers, (_SigV4Signer(x, scheme.signing, keys), secret))

    def secrets(self, x: Exchange) -> Iterable[str]:
        for keys in (_ambient_keys(x), *(_parse_keys(secret) for _, secret in known_secrets(x, "sigv4"))):
            yield from keys[1:] if keys else ()


PART = _SigV4Part()


def _takes_ambient(x: Exchange, scheme: Scheme) -> bool:
    """Report whether the operation asks for the scheme, and no other credential says who the caller is."""
    chosen = choose_credentials(x)
    if any(offer.credential.wire == "Authorization" for offer in chosen):
        return False
    is_direct = any(offer.given.level and not offer.scheme.modifier for offer in chosen)
    alternatives = [{credential.scheme for credential in together} for together in x.entry.security]
    return any(
        scheme.name in names and (not is_direct or any(offer.scheme.name in names for offer in chosen))
        for names in alternatives
    )


class _SigV4Signer(Signer):
    """Signs the requests of one attempt. Without a secret, its keys are the environment's."""

    def __init__(self, x: Exchange, signing: Mapping[str, Any], keys: _Keys | None) -> None:
        self._x, self._signing, self._keys = x, signing, keys

    def sign(self, request: Request, secret: str) -> None:
        x, url = self._x, urlsplit(request.origin)
        is_chosen = any(
            base and is_on(url, base.origin) for base in (x.config.base_url, *x.config.server_urls.values())
        )
        is_aws = url.scheme == "https" and (url.hostname or "").endswith(_AWS_DOMAINS)
        try:
            if self._keys is None:
                request.headers["Authorization"] = _ready_made(x, secret)
            elif secret or is_aws or (is_chosen and x.config.trust_base_url):
                self._authorize(request, self._keys, *self._scope(is_chosen, url.hostname if is_aws else None))
        except (OSError, ValueError) as cause:
            error = TangramError("credential_failed", "not sent: signing failed: ", x.action)
            raise explained(x, error, cause) from error.__cause__

    def _scope(self, is_chosen: bool, aws_host: str | None) -> tuple[str, str]:
        """Return the region and the service. Is_chosen says that the program has named the origin."""
        x, signing = self._x, self._signing
        home = signing.get("homeRegion", "")  # a global endpoint takes no other
        named = re.match(_REGION_IN_HOST, aws_host or "")  # nor does one of AWS's that names a region
        region = setting(x, signing, "region") or (named[1] if named else signing.get("region"))
        region = region or ("" if is_chosen and not aws_host else home)
        region = region or variable(x, "AWS_REGION") or variable(x, "AWS_DEFAULT_REGION") or home
        service = setting(x, signing, "service") or signing["service"]
        if not region:
            remedy = f"give the setting region ({signing['settings']['region']}), or AWS_REGION"
            raise ValueError("the API's server names no region; " + remedy)
        if strictly(region + service) != region + service:
            raise ValueError('a region and a service are made of letters, digits, ".", "_" and "-"')
        return region, service

    def _authorize(self, request: Request, keys: _Keys, region: str, service: str) -> None:
        if not (keys.id and keys.secret) or has_control(keys.id + keys.token):
            raise ValueError("an access key needs its id and its secret key, each on one line")
        x, headers, is_s3 = self._x, request.headers, self._signing.get("s3") or service == "s3"
        payload = x.config.headers.get(_PAYLOAD_HEADER) or _payload_hash(x, request, is_s3)
        stamp = headers["X-Amz-Date"] = x.config.headers.get("X-Amz-Date") or strftime("%Y%m%dT%H%M%SZ", gmtime())
        if is_s3 or headers.get(_PAYLOAD_HEADER):
            headers[_PAYLOAD_HEADER] = payload
        if keys.token:
            headers["X-Amz-Security-Token"] = MASK if x.masked else keys.token

        names, lines = _canonical_headers(request)
        path, _, query = request.target.partition("?")
        canonical = (request.method, _canonical_path(path, is_s3), _canonical_query(query), lines, names, payload)
        scope = (stamp[:8], region, service, "aws4_request")
        digest = sha256(_octets("\n".join(canonical))).hexdigest()
        key = _octets("AWS4" + keys.secret)
        for text in (*scope, "\n".join(("AWS4-HMAC-SHA256", stamp, "/".join(scope), digest))):
            key = hmac.digest(key, _octets(text), "sha256")
        credential, signature = "/".join((MASK if x.masked else keys.id, *scope)), MASK if x.masked else key.hex()
        fields = f"Credential={credential}, SignedHeaders={names}, Signature={signature}"
        headers["Authorization"] = "AWS4-HMAC-SHA256 " + fields


def _ready_made(x: Exchange, header: str) -> str:
    if has_control(header):
        raise ValueError("the credential " + CONTROL_FAULT)
    return MASK if x.masked else header


def _octets(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _payload_hash(x: Exchange, request: Request, is_s3: bool) -> str:
    """Leave a streamed body as it was. One that can be read only once is buffered, if its hash or length is needed."""
    if isinstance(request.content, bytes):
        return sha256(request.content).hexdigest()
    if x.masked or (is_s3 and request.length is not None):
        return "UNSIGNED-PAYLOAD"
    rewind, digest, held = x.config.parts("codec/file").mark(x), sha256(), bytearray()
    rewinds, limit = request.length is not None and rewind(), x.config.limits.request_bytes
    for chunk in request.chunks():
        digest.update(chunk)
        held += b"" if rewinds else chunk
        if len(held) > limit:
            fault = f"a body that can be read only once is held in memory, and this one is over the limit of {limit}"
            raise ValueError(fault + " bytes; give a file, or raise the limit")
    if not rewinds:
        request.content, request.length = bytes(held), len(held)
    elif not rewind():
        raise OSError("a file could not be read again")
    return digest.hexdigest()


def _host(url: SplitResult) -> str:
    """Return the Host header, which has no default port."""
    scheme, name, port = origin_of(url)
    return (f"[{name}]" if ":" in name else name) + ("" if port == {"http": 80, "https": 443}[scheme] else f":{port}")


def _canonical_headers(request: Request) -> tuple[str, str]:
    """Leave out the headers that a proxy or a middleware is likely to change."""
    signed = {"host": _host(urlsplit(request.origin))}
    for key, value in request.headers.items():
        if (name := key.lower()) in ("content-type", "content-md5") or name.startswith("x-amz-"):
            signed[name] = " ".join(filter(None, value.split(" ")))
    return ";".join(sorted(signed)), "".join(f"{name}:{signed[name]}\n" for name in sorted(signed))


def _canonical_path(sent: str, is_s3: bool) -> str:
    """Encode the key that S3 will read. Other services tidy the path as it is sent, and encode it again."""
    if is_s3:
        return quote(unquote_to_bytes(sent or "/"))
    tidy = posixpath.normpath("/" + sent.lstrip("/"))
    return quote(tidy + "/" if tidy != "/" and sent.endswith("/") else tidy)


def _canonical_query(query: str) -> str:
    fields = (field.replace("+", " ").partition("=")[::2] for field in query.split("&") if field)
    pairs = sorted([quote(unquote_to_bytes(text), safe="") for text in field] for field in fields)
    return "&".join(map("=".join, pairs))

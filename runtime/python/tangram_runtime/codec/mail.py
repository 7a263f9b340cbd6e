"""A connector's two mail adapters: fields to an RFC 5322 message, and a message's parts to text."""

from __future__ import annotations

import re
from base64 import b64decode, b64encode, encodebytes, urlsafe_b64encode
from collections.abc import Iterator
from typing import Any

from ..core.call import Codec, Draft, Exchange
from ..core.errors import Failure, invalid
from ..core.json import items_of, members_of, value_at
from ..core.media import OCTET_STREAM, essence, to_utf8
from ..core.request_style import plain_text
from ..core.schema_input import body_path
from ..core.table import BodySpec
from ..core.urls import CONTROL_FAULT, has_control, strictly
from ..feature.lookup import with_value_at
from ..signer.connector import rewrite_json

_HEADERS = {
    "from": "From",
    "to": "To",
    "cc": "Cc",
    "bcc": "Bcc",
    "replyTo": "Reply-To",
    "subject": "Subject",
    "inReplyTo": "In-Reply-To",
    "references": "References",
}
_LONGEST_WORDS = 900
_WORD_BYTES = 39


class _MailCodec(Codec):
    def encode(self, x: Exchange, draft: Draft, spec: BodySpec) -> None:
        """Put the message that the fields describe in their place. The body is then written as it is declared."""
        fields, adapter = draft.body, x.entry.adaptation["mail"]
        mail = _Mail(x, members_of(fields))
        message = "".join(mail.headers()) + "MIME-Version: 1.0\r\n" + mail.content()
        if mail.failures:
            raise invalid(x.action, *mail.failures)
        draft.body = with_value_at(None, adapter["target"], urlsafe_b64encode(_utf8(message)).decode())
        for each in adapter.get("copy", ()):
            if (value := value_at(fields, each["from"])) is not None:
                draft.body = with_value_at(draft.body, each["to"], value)

    def decode(self, x: Exchange, text: bytes) -> bytes:
        return rewrite_json(x, text, _add_text)


PART = _MailCodec()


class _Mail:
    """Nothing in the message is random or dated, so a retry sends the same bytes."""

    def __init__(self, x: Exchange, fields: dict[str, Any]) -> None:
        self._x, self._fields = x, fields
        self.failures: list[Failure] = []

    def _require(self, ok: bool, fault: str, *path: Any) -> None:
        if not ok:
            self.failures.append(Failure(body_path(self._x, *path), "encoding", fault))

    def headers(self) -> Iterator[str]:
        for field, name in _HEADERS.items():
            given = [item for item in items_of(self._fields.get(field)) if item is not None]
            if value := self._header(field, [text for text in map(plain_text, given) if text]):
                yield f"{name}: {value}\r\n"

    def _header(self, field: str, values: list[str]) -> str:
        value = " ".join(values)
        if has_control(value):
            self._require(False, CONTROL_FAULT, field)
            return ""
        if field == "subject":
            return _encode_words(value)
        if field in ("inReplyTo", "references"):
            return "\r\n ".join(filter(None, value.split(" ")))
        mailboxes = [_mailbox(address) for address in values]
        self._require(all(mailboxes), "must have one address in each item, as a@b.example or Name <a@b.example>", field)
        return ",\r\n ".join(mailboxes)

    def content(self) -> str:
        parts = [self._text("text", "plain")]
        if _string(self._fields, "html"):
            parts = [_multipart("alternative", [*parts, self._text("html", "html")])]
        parts += [self._attachment(item, i) for i, item in enumerate(_list(self._fields, "attachments"))]
        return _multipart("mixed", parts) if parts[1:] else parts[0]

    def _text(self, field: str, subtype: str) -> str:
        return _part(f"text/{subtype}; charset=UTF-8", _utf8(re.sub("\r?\n", "\r\n", _string(self._fields, field))))

    def _attachment(self, item: Any, i: int) -> str:
        name, content_type = _string(item, "filename"), _string(item, "contentType") or OCTET_STREAM
        data = _decode_base64(_string(item, "contentBase64"))
        self._require(not has_control(name), CONTROL_FAULT, "attachments", i, "filename")
        self._require(_is_plain(content_type), "must be a media type", "attachments", i, "contentType")
        self._require(data is not None, "must be base64", "attachments", i, "contentBase64")
        quotable = _is_plain(name) and '"' not in name and "\\" not in name
        parameter = f'filename="{name}"' if quotable else "filename*=UTF-8''" + strictly(name)
        return f"Content-Disposition: attachment; {parameter}\r\n" + _part(content_type, data or b"")


def _string(value: Any, name: str) -> str:
    member = members_of(value).get(name)
    return member if type(member) is str else ""


def _list(value: Any, name: str) -> list[Any]:
    member = members_of(value).get(name)
    return member if type(member) is list else []


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "replace")


def _mailbox(text: str) -> str:
    """Return "" unless text is one address, perhaps after a name."""
    name, address = "", text.strip(" ")
    if "<" in address and address.endswith(">"):
        name, _, address = address[:-1].rpartition("<")
        name = name.strip(' "')
    local, _, domain = address.partition("@")
    if not local or not domain or any(c in ' "(),:;<>@[\\]' for c in local + domain):
        return ""
    if not name:
        return address
    phrase = '"' + re.sub(r'["\\]', r"\\\g<0>", name) + '"' if _is_plain(name) else _encode_words(name)
    return f"{phrase} <{address}>"


def _is_plain(text: str) -> bool:
    return len(text) <= _LONGEST_WORDS and "=?" not in text and text.isascii() and text.isprintable()


def _encode_words(text: str) -> str:
    """Write what is not plain as RFC 2047 words, each of whole characters."""
    if _is_plain(text):
        return text
    words = [b""]
    for character in map(_utf8, text):
        if len(words[-1]) + len(character) > _WORD_BYTES:
            words.append(b"")
        words[-1] += character
    return "\r\n ".join(f"=?UTF-8?B?{b64encode(word).decode()}?=" for word in words)


def _decode_base64(text: str) -> bytes | None:
    """Read either alphabet, padded or not, and skip line ends."""
    bare = text.rstrip("=\r\n").translate({ord("-"): "+", ord("_"): "/", ord("\r"): None, ord("\n"): None})
    try:
        return None if "=" in bare else b64decode(bare + "=" * (-len(bare) % 4), validate=True)
    except ValueError:
        return None


def _part(content_type: str, data: bytes) -> str:
    lines = encodebytes(data).decode().replace("\n", "\r\n")
    return f"Content-Type: {content_type}\r\nContent-Transfer-Encoding: base64\r\n\r\n{lines}"


def _multipart(subtype: str, parts: list[str]) -> str:
    """No line of a header or of base64 starts with "--", so the boundary need not be random."""
    boundary = "=_" + subtype
    body = "".join(f"--{boundary}\r\n{part}" for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="{boundary}"\r\n\r\n{body}--{boundary}--\r\n'


def _add_text(message: Any) -> Any:
    """Give a message the text and the HTML of its payload, under "decoded"."""
    for name, media_type in (("text", "text/plain"), ("html", "text/html")):
        if texts := list(_texts(members_of(message).get("payload"), media_type)):
            message = with_value_at(message, ("decoded", name), "\n".join(texts))
    return message


def _texts(part: Any, media_type: str) -> Iterator[str]:
    if _string(part, "filename"):
        return
    if essence(_string(part, "mimeType")) == media_type and (data := _decode_base64(_string(part.get("body"), "data"))):
        yield (to_utf8(data, "; charset=windows-1252", "json") or b"").decode("utf-8", "replace")
    for child in _list(part, "parts"):
        yield from _texts(child, media_type)

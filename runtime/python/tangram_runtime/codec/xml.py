"""Bodies and answers in XML, by the layouts in the call table."""

from __future__ import annotations

from typing import Any

from ..core.call import Codec, Draft, Exchange
from ..core.errors import DecodeError, Failure, excerpt, invalid
from ..core.json import parse_plain, write_json
from ..core.media import charset_of, concrete_type
from ..core.request import set_content
from ..core.response import Body, decode_error, failed_success
from ..core.response_decode import as_json
from ..core.schema_input import bad_body, body_path
from ..core.table import BodySpec
from .charset import in_charset
from .xml_layout import Layout, Layouts
from .xml_parse import parse_xml
from .xml_read import Reader
from .xml_write import Slot, Unwritable, Writer


class _XmlCodec(Codec):
    def encode(self, x: Exchange, draft: Draft, spec: BodySpec) -> None:
        media_type = draft.content_type or concrete_type(spec.content_type, "application/xml")
        root, charset = Slot(Layout(x.entry.xml.get("body", {})), draft.body), charset_of(media_type) or "utf-8"
        try:
            is_written = type(draft.body) is str  # only without validation
            text = draft.body if is_written else Writer(x.table).document(root, charset.upper())
            content = in_charset(text, media_type)
        except Unwritable as value:
            raise invalid(x.action, Failure(body_path(x, *value.path), "encoding", value.fault)) from None
        except ValueError as fault:
            raise bad_body(x, str(fault)) from None
        except RecursionError:
            raise bad_body(x, "nests deeper than Python can follow") from None
        set_content(x, draft, content, media_type)

    def translate(self, body: Body, data: bytes) -> bytes | None:
        """Return an answer as JSON, or None if it is not XML that the table has a layout for."""
        try:
            return self._translate(body, data)
        except DecodeError:
            if body.status < 300:
                raise
            return None  # the status of an error matters more than its body

    def check_fit(self, body: Body, data: bytes) -> None:
        """Refuse JSON that came in place of XML, if the declared type would hold none of it."""
        source, data = _layout_of(body), data.removeprefix(b"\xef\xbb\xbf")
        if source is None or body.x.entry.mixed or not data.lstrip().startswith(b"{"):
            return
        content = as_json(body, data, parse_plain)
        if content and content.value and not Layouts(body.x.table).fits(content.value, Layout(source)):
            remedy = "take the raw response, or make an untyped call"
            raise decode_error(body, data, f"is JSON that holds nothing of the declared XML; {remedy}")

    def _translate(self, body: Body, data: bytes) -> bytes | None:
        x, content_type = body.x, body.headers.get("content-type", "")
        source, status, limits = _layout_of(body), str(body.status), x.config.limits
        if source is None or (x.entry.mixed and "xml" not in content_type.lower()):
            return None
        try:
            if not (root := parse_xml(data, content_type, limits.depth, limits.response_bytes)):
                return None
            if status[0] == "2" and root.folded in x.entry.xml.get("failures", ()):
                raise failed_success(body, data, "the response says that the call failed")
            value, found = Reader(x.table).read_root(root, Layout(source))
            text = write_json(value)
        except ValueError as fault:
            raise decode_error(body, data, f"cannot be read as XML: {excerpt(str(fault))}") from None
        except RecursionError:
            raise decode_error(body, data, "nests deeper than Python can follow") from None
        if not found:
            raise decode_error(body, data, f"is <{excerpt(root.name)}>, which holds nothing of the declared result")
        return text.encode()


def _layout_of(body: Body) -> Any:
    layouts, status = body.x.entry.xml.get("responses", {}), str(body.status)
    keys = (status, status[0] + "XX", "default", status[0] + "00")  # the last for a 201 where 200 is declared
    return next((layouts[key] for key in keys if key in layouts), None)


PART = _XmlCodec()

"""Finding hidden fields in text. No search needs a valid document, and all else is copied as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote_plus

MARKER = "[hidden]"
_LONGEST_KEY = 1024

FieldPath = Sequence[str]  # in lower case
_Edit = tuple[int, int, str]  # start, end, and what replaces that

# The blanks include what continues the data of an event on another line.
_BLANKS = r"(?:[\x00- ]|(?<=[\r\n])(?:data:|d(?:a(?:ta?)?)?\Z))*"
_COLON = re.compile(f"{_BLANKS}(:{_BLANKS})?")
_STRING_REST = r'[^"\\]*(?:\\.[^"\\]*)*(?:(")|\\?\Z)'
_INSIDE_STRING = re.compile(_STRING_REST, re.DOTALL)
_STRING_OR_BRACKET = re.compile(f'"{_STRING_REST}|[][{{}}]', re.DOTALL)
_SCALAR = r'(?:"[^"]*(?<!\\)"|[-+.\w]+(?=[],}\n]))'
_ESCAPED_LETTER = re.compile(r"\\(?:u(?:00(?!26|3[cCeE])[2-7]|212[aA]))")  # not those for HTML; U+212A is a K
_WORD_END = re.compile(r"[],} \t\r\n]")
_TAG = (
    r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    r"""|<(/?)(?:[^\s<>/:!?]+:)?([^\s<>/!?]+)((?:"[^"]*"|'[^']*'|[^<>"'])*)>"""
)
_ATTRIBUTE = r"""(xmlns:)?([^\s=:]+)\s*=\s*("[^"]*"|'[^']*')"""
_FORM_FIELD = r"(?:\A|[?&#])([^?&#=\s]+)=([^&#\s>]*)"


def _apply_edits(text: str, edits: list[_Edit]) -> str:
    """An edit that lies inside another is dropped."""
    parts, copied = list[str](), 0
    for start, end, replacement in sorted(edits):
        if start >= copied:
            parts += text[copied:start], replacement
            copied = end
    return "".join([*parts, text[copied:]])


def _unescape(inside: str) -> str:
    """Return the text of the inside of a string, also of one that was cut off."""
    try:
        return str(json.loads(f'"{inside}"')) if "\\" in inside else inside
    except ValueError:
        return re.sub(r'\\(["\\])', r"\1", inside)


def _spellings(name: str) -> str:
    """Return a pattern for a name, and for what may be that name with escapes."""
    return "".join(f"(?:{re.escape(c)}|" + r"\\u.{4}" * (1 + (c > "\uffff")) + r"|\\/" * (c == "/") + ")" for c in name)


class FieldSearch:
    """Hides the fields at some paths. An end beyond a text says that the text stops short of it."""

    def __init__(self, paths: Iterable[FieldPath]) -> None:
        self.paths = [path for path in paths if path[0]]
        firsts = sorted({path[0] for path in self.paths})
        starts = re.escape("".join(name[0] for name in firsts))
        self._key = re.compile(rf'"(?=[\\{starts}])({"|".join(map(_spellings, firsts))})(\\*)(?=")', re.IGNORECASE)
        self._words = firsts if all(re.fullmatch(r"[\w.-]+", name, re.ASCII) for name in firsts) else None
        starts_of_members = (f'"{path[0]}":{space}' for path in self.paths if len(path) == 1 for space in ("", " "))
        self._plain = {start: re.compile(re.escape(start) + _SCALAR) for start in starts_of_members}

    def in_json(self, text: str) -> str:
        """Hide the fields in all the JSON that a text holds: alone, in lines, in events or in prose."""
        hidden = self.in_plain_json(text)
        return self.in_json_piece(text, True)[0] if hidden is None else hidden

    def in_plain_json(self, text: str) -> str | None:
        """Do the same several times as fast, or return None unless each key is spelled plainly and has a scalar."""
        if self._words is None or ("\\" in text and _ESCAPED_LETTER.search(text)):
            return None
        lowered = text.lower()
        for name in self._words:
            mentions, count = lowered.count(f'"{name}'), 0
            start = f'"{name}":'
            if mentions and text.startswith(" ", text.find(start) + len(start)):  # a text has one style, or is left
                start += " "
            if mentions and start in self._plain:
                text, count = self._plain[start].subn(f'{start}"{MARKER}"', text)
            if count < mentions and count < lowered.count(f'"{name}"') + lowered.count(f'"{name}\\'):
                return None
        return text

    def in_json_piece(self, text: str, last: bool) -> tuple[str, str]:
        """Also return the end of the text that must wait for the next piece."""
        edits, done = list[_Edit](), 0
        for key in self._key.finditer(text):
            before = len(edits)
            start, end = self._found(text, key, edits)
            if end > len(text) and not last and start >= done:
                return _apply_edits(text[:start], edits[:before]), text[start:]
            done = max(done, min(end, len(text)))
        done = len(text) if last else max(done, max(map(text.rfind, "},\n")) + 1, len(text) - _LONGEST_KEY)
        return _apply_edits(text[:done], edits), text[done:]

    def _found(self, text: str, key: re.Match[str], edits: list[_Edit]) -> tuple[int, int]:
        """Take a key, and return the part of the text that it concerns."""
        start, name = key.start(), _unescape(key[1]).lower()
        if key[2]:  # its quotes are escaped
            while start and text[start - 1] == "\\":
                start -= 1
            return start, self._in_string(text, start, edits)
        ends = [self._member(text, key.end() + 1, path[1:], edits) for path in self.paths if path[0] == name]
        return start, max(ends, default=0)

    def _in_string(self, text: str, start: int, edits: list[_Edit]) -> int:
        """Look into JSON that is kept as text, from start to the end of its string."""
        rest = _INSIDE_STRING.match(text, start)
        end = rest.end() if rest and rest[1] else len(text) + 1
        inside = _unescape(text[start : end - 1])
        if len(inside) < end - 1 - start and (hidden := self.in_json(inside)) != inside:
            edits.append((start, end - 1, json.dumps(hidden, ensure_ascii=False)[1:-1]))
        return end

    def _member(self, text: str, at: int, rest: FieldPath, edits: list[_Edit]) -> int:
        """Take what follows a name. If that is a key's value, hide it, or what rest leads to in it."""
        colon = _COLON.match(text, at)
        if not colon or (start := colon.end()) >= len(text):
            return len(text) + 1
        end = self._value_end(text, start, rest, edits) if colon[1] else start
        if not rest and end > start:
            edits.append((start, end, f'"{MARKER}"'))
        return end

    def _value_end(self, text: str, at: int, rest: FieldPath, edits: list[_Edit]) -> int:
        """Read a value, and follow rest into its own members and those of its items."""
        if text[at] not in '"{[':
            return end.start() if (end := _WORD_END.search(text, at)) else len(text) + 1
        objects = lists = 0
        for token in _STRING_OR_BRACKET.finditer(text, at):
            if (first := text[token.start()]) != '"':
                objects += (first == "{") - (first == "}")
                lists += (first == "[") - (first == "]")
            elif not token[1]:
                break
            elif rest and objects == 1 and _unescape(token[0][1:-1]).lower() == rest[0]:
                self._member(text, token.end(), rest[1:], edits)
            if objects + lists == 0:
                return token.end()
        return len(text) + 1

    def _leads_to(self, names: Sequence[str]) -> bool:
        """Report whether a path ends in the last of names, and has its other steps among those before.

        XML and forms put wrappers and indexes between the steps.
        """

        def fits(path: FieldPath) -> bool:
            before = iter(names[:-1])
            return path[-1] == names[-1] and all(step in before for step in path[:-1])

        return any(map(fits, self.paths))

    def in_xml(self, text: str) -> str:
        """Hide elements and attributes by their local names."""
        edits, names = list[_Edit](), list[str]()
        depth = 0  # of the element that is being hidden, whose edit is the last
        for tag in re.finditer(_TAG, text):
            if tag[1]:
                if depth and depth == len(names):
                    edits[-1], depth = (edits[-1][0], tag.start(), MARKER), 0
                del names[-1:]
            elif tag[2]:
                names.append(tag[2].lower())
                edits += [] if depth else self._in_attributes(tag, names)
                if tag[3].endswith("/"):
                    names.pop()
                elif not depth and self._leads_to(names):
                    edits.append((tag.end(), len(text), MARKER))
                    depth = len(names)
        return _apply_edits(text, edits)

    def _in_attributes(self, tag: re.Match[str], names: list[str]) -> list[_Edit]:
        """All of a hidden element's attributes go, but its namespaces."""
        return [
            (tag.start(3) + item.start(3) + 1, tag.start(3) + item.end(3) - 1, MARKER)
            for item in re.finditer(_ATTRIBUTE, tag[3])
            if not item[1] and item[2] != "xmlns"
            if self._leads_to(names) or self._leads_to([*names, item[2].lower()])
        ]

    def in_form(self, text: str) -> str:
        """Hide the fields of a form or of a URL's query, such as billing[address][city]."""
        edits = list[_Edit]()
        for field in re.finditer(_FORM_FIELD, text):
            names = re.findall(r"[^][.]+", unquote_plus(field[1]).lower())
            if any(self._leads_to(names[: count + 1]) for count in range(len(names))):
                edits.append((*field.span(2), MARKER))
        return _apply_edits(text, edits)

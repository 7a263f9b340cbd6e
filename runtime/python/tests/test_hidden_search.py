import random

from tangram_runtime.feature.hidden_search import FieldSearch

PIECES = [
    *('"note"', '"Note"', '"notes"', '"a"', '"key"', '"\u212aey"', '"\\u006eote"', '"\\u212Aey"', '\\"note\\"'),
    *(":", ":", ":", " ", ",", "{", "}", "[", "]", '"x"', "1", "null", '"', "\\", "\n", "\\u003c"),
    *('"note":"v"', '"note":"v', '"key": 12,', '"a":{"b":1}'),
]


def test_the_quick_search_gives_what_the_whole_one_does():
    draw, search, changed = random.Random(1), FieldSearch([("note",), ("key",), ("a", "b")]), 0
    for _ in range(20_000):
        text = "".join(draw.choices(PIECES, k=draw.randint(1, 7)))
        quick = search.in_plain_json(text)
        assert quick in (None, search.in_json_piece(text, True)[0]), text
        changed += quick not in (None, text)
    assert changed > 500

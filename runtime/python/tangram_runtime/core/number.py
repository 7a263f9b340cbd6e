"""Exact arithmetic on numbers as JSON writes them."""

from __future__ import annotations

MAX_ZEROS = 400  # the most zeros that writing a number out in full may add
MAX_DIGITS = 600  # int() and str() may be set to refuse more than 640


class Number:
    """A JSON number kept as text, because a float would change it."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text


class WrittenFloat(float):
    """A float that remembers the digits it was read from, for a Decimal to take."""

    text: str


class Exact:
    """Digits times a power of ten. No operation costs more than the text is long, whatever the exponent."""

    __slots__ = ("digits", "exponent", "sign")

    def __init__(self, number: float | Number) -> None:
        text, _, exponent = repr(number).lower().partition("e")
        whole, _, fraction = text.removeprefix("-").partition(".")
        digits = (whole + fraction).lstrip("0")
        self.digits = digits.rstrip("0")
        self.sign = self.exponent = 0
        if self.digits:
            self.sign = -1 if text[0] == "-" else 1
            self.exponent = _saturate(exponent) - len(fraction) + len(digits) - len(self.digits)

    def compare(self, other: Exact) -> int:
        if self.sign != other.sign:
            return self.sign - other.sign
        mine, theirs = ((len(n.digits) + n.exponent, n.digits) for n in (self, other))
        return self.sign * ((mine > theirs) - (mine < theirs))

    def is_multiple_of(self, divisor: Exact) -> bool:
        if not self.sign or not divisor.sign:
            return True
        shift = self.exponent - divisor.exponent
        if shift < 0:
            return False  # the digits would have to end in a zero
        modulus = _integer(divisor.digits)
        return _integer(self.digits, modulus) * pow(10, shift, modulus) % modulus == 0

    def __str__(self) -> str:
        """Write the number without an exponent where it can be: 1.0 is 1, and 1e-3 is 0.001."""
        sign, digits, point = "-" * (self.sign < 0), self.digits, len(self.digits) + self.exponent
        if not self.sign:
            return "0"
        if self.exponent > MAX_ZEROS or point < -MAX_ZEROS:
            return f"{sign}{digits}e{self.exponent}"
        if self.exponent >= 0:
            return sign + digits + "0" * self.exponent
        if point > 0:
            return f"{sign}{digits[:point]}.{digits[point:]}"
        return f"{sign}0.{'0' * -point}{digits}"


def _saturate(exponent: str) -> int:
    size = int(exponent.lstrip("+-0")[:20] or 0)
    return -min(size, 1 << 61) if exponent.startswith("-") else min(size, (1 << 61) - 1)


def _integer(digits: str, modulus: int = 0) -> int:
    value = 0
    for start in range(0, len(digits), MAX_DIGITS):
        chunk = digits[start : start + MAX_DIGITS]
        value = value * 10 ** len(chunk) + int(chunk)
        if modulus:
            value %= modulus
    return value


def compare(a: float | Number, b: float | Number) -> int:
    if type(a) is int and type(b) is int:
        return (a > b) - (a < b)
    return Exact(a).compare(Exact(b))


def exact_number(number: float | Number) -> str:
    """Write equal numbers alike."""
    text = repr(number)
    return text if type(number) is int and len(text) <= MAX_ZEROS else str(Exact(number))

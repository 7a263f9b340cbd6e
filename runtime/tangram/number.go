package tangram

import (
	"cmp"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
)

// A decimal is an exact number: digits times ten to the power exp. Its digits
// have no zero at either end, so equal numbers are equal structs. No operation
// costs more than the length of the text, however large the exponent.
type decimal struct {
	sign   int
	digits string
	exp    int64
}

// maxZeros is the most zeros that writing a number out in full may add.
const maxZeros = 400

func parseDecimal(n json.Number) decimal {
	text, negative := strings.CutPrefix(string(n), "-")
	var exp int64
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exp, _ = strconv.ParseInt(text[i+1:], 10, 62) // saturates, with room left to add a length
		text = text[:i]
	}
	if whole, fraction, ok := strings.Cut(text, "."); ok {
		text, exp = whole+fraction, exp-int64(len(fraction))
	}
	text = strings.TrimLeft(text, "0")
	d := decimal{sign: 1, digits: strings.TrimRight(text, "0")}
	if d.digits == "" {
		return decimal{}
	}
	if negative {
		d.sign = -1
	}
	d.exp = exp + int64(len(text)-len(d.digits))
	return d
}

func (d decimal) isInteger() bool { return d.exp >= 0 }

func (d decimal) magnitude() int64 { return int64(len(d.digits)) + d.exp }

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.magnitude(), other.magnitude()), cmp.Compare(d.digits, other.digits))
}

func (d decimal) isMultipleOf(divisor decimal) bool {
	if d.sign == 0 || divisor.sign == 0 {
		return true
	}
	shift := d.exp - divisor.exp
	if shift < 0 {
		return false // the digits would have to end in a zero
	}
	// Further tens cannot help once they cover the divisor's twos and fives.
	digits := d.digits + strings.Repeat("0", int(min(shift, 4*int64(len(divisor.digits)))))
	var modulus, rest, scratch big.Int
	modulus.SetString(divisor.digits, 10)
	for digits != "" {
		chunk, scale := uint64(0), uint64(1)
		for ; digits != "" && scale < 1e18; digits = digits[1:] {
			chunk, scale = chunk*10+uint64(digits[0]-'0'), scale*10
		}
		rest.Mul(&rest, scratch.SetUint64(scale))
		rest.Add(&rest, scratch.SetUint64(chunk))
		rest.Mod(&rest, &modulus)
	}
	return rest.Sign() == 0
}

// String writes the number without an exponent where it can: 1.0 is 1, and 1e-3 is 0.001.
func (d decimal) String() string {
	sign := ""
	if d.sign < 0 {
		sign = "-"
	}
	switch point := d.magnitude(); {
	case d.sign == 0:
		return "0"
	case d.exp > maxZeros || point < -maxZeros:
		return sign + d.digits + "e" + strconv.FormatInt(d.exp, 10)
	case d.exp >= 0:
		return sign + d.digits + strings.Repeat("0", int(d.exp))
	case point > 0:
		return sign + d.digits[:point] + "." + d.digits[point:]
	default:
		return sign + "0." + strings.Repeat("0", int(-point)) + d.digits
	}
}

// isPlainInteger reports whether n is written without a fraction or an exponent, and is not -0.
func isPlainInteger(n json.Number) bool { return !strings.ContainsAny(string(n), ".eE") && n != "-0" }

// exactNumber writes equal numbers alike.
func exactNumber(n json.Number) string {
	if isPlainInteger(n) && len(n) <= maxZeros {
		return string(n)
	}
	return parseDecimal(n).String()
}

package tangram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// floatNumber prints f as ECMAScript does, so that all runtimes send the same.
func floatNumber(f float64, bits int) (json.Number, error) {
	switch size := math.Abs(f); {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return "", fmt.Errorf("%v is not a JSON number", f)
	case size == 0:
		return "0", nil
	case size < 1e-6 || size >= 1e21:
		return json.Number(strings.Replace(strconv.FormatFloat(f, 'e', -1, bits), "e-0", "e-", 1)), nil
	default:
		return json.Number(strconv.FormatFloat(f, 'f', -1, bits)), nil
	}
}

// checkNumber admits JSON's syntax only. The zero json.Number is 0.
func checkNumber(text string) (json.Number, error) {
	text = cmp.Or(text, "0")
	s := scanner{data: []byte(text)}
	if len(s.number()) != len(text) || s.err != nil {
		return "", fmt.Errorf("%q is not a JSON number", text)
	}
	return json.Number(text), nil
}

// integerSpelling rewrites a whole number such as 1.0 or 1e3 in plain digits,
// exactly. Any other, and one too long for 64 bits, is returned as it is.
func integerSpelling(number string) string {
	const maxDigits = 20
	if !strings.ContainsAny(number, ".eE") {
		return number
	}
	unsigned := strings.TrimPrefix(number, "-")
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return "0"
	}
	significant := strings.TrimRight(digits, "0")
	power, err := strconv.ParseInt(cmp.Or(exponent, "0"), 10, 32)
	zeros := power + int64(len(digits)-len(significant)-len(fraction))
	if err != nil || zeros < 0 || zeros+int64(len(significant)) > maxDigits {
		return number
	}
	return number[:len(number)-len(unsigned)] + significant + strings.Repeat("0", int(zeros))
}

func isNumber(text string) bool {
	_, err := checkNumber(text)
	return text != "" && err == nil
}

package format1

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// appendValue writes JSON as Python does with sorted keys and an indent of two.
func (c *compiler) appendValue(buf []byte, v any, depth int) []byte {
	if len(buf) > tree.MaxSize {
		c.reject(nil, "a graph of more than %d MiB", tree.MaxSize>>20)
	}
	if c.err != nil {
		return buf
	}
	switch v := v.(type) {
	case string:
		return appendString(buf, v)
	case bool:
		return strconv.AppendBool(buf, v)
	case *tree.Node:
		return c.appendNode(buf, v, depth)
	case []string:
		return appendItems(buf, "[]", len(v), depth, func(buf []byte, i int) []byte { return appendString(buf, v[i]) })
	case []any:
		return appendItems(buf, "[]", len(v), depth, func(buf []byte, i int) []byte { return c.appendValue(buf, v[i], depth+1) })
	case object:
		keys := slices.Sorted(maps.Keys(v))
		return appendItems(buf, "{}", len(keys), depth, func(buf []byte, i int) []byte {
			return c.appendValue(append(appendString(buf, keys[i]), ": "...), v[keys[i]], depth+1)
		})
	}
	return buf
}

func (c *compiler) appendNode(buf []byte, n *tree.Node, depth int) []byte {
	switch n.Kind {
	case tree.Null:
		return append(buf, "null"...)
	case tree.Bool:
		return append(buf, n.Text...)
	case tree.Number:
		return append(buf, formatNumber(n.Text)...)
	case tree.String:
		return appendString(buf, n.Text)
	case tree.Array:
		return appendItems(buf, "[]", n.Len(), depth, func(buf []byte, i int) []byte { return c.appendValue(buf, &n.Items[i], depth+1) })
	case tree.Object:
		members := make(object, n.Len())
		for member := range n.Members() {
			members[keyText(member)] = member
		}
		return c.appendValue(buf, members, depth)
	}
	c.reject(n, "%s, which is not a JSON value in YAML 1.1 unless it is quoted", n.Text)
	return buf
}

func appendItems(buf []byte, brackets string, count, depth int, item func([]byte, int) []byte) []byte {
	if count == 0 {
		return append(buf, brackets...)
	}
	separator := brackets[0]
	for i := range count {
		buf = item(newline(append(buf, separator), depth+1), i)
		separator = ','
	}
	return append(newline(buf, depth), brackets[1])
}

func newline(buf []byte, depth int) []byte {
	buf = append(buf, '\n')
	for range depth {
		buf = append(buf, "  "...)
	}
	return buf
}

func appendString(buf []byte, text string) []byte {
	const plain, short = "\"\\\b\f\n\r\t", `"\bfnrt`
	buf = append(buf, '"')
	for _, r := range text {
		if i := strings.IndexRune(plain, r); i >= 0 {
			buf = append(buf, '\\', short[i])
		} else if ' ' <= r && r <= '~' {
			buf = append(buf, byte(r))
		} else {
			for _, unit := range utf16.AppendRune(nil, r) {
				buf = fmt.Appendf(buf, `\u%04x`, unit)
			}
		}
	}
	return append(buf, '"')
}

// formatNumber returns a JSON number as Python prints it once it has read it.
func formatNumber(text string) string {
	if text == "-0" {
		return "0"
	}
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, _ := strconv.ParseFloat(text, 64) // out of range, it gives what Python does
	return formatFloat(f)
}

func formatFloat(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size >= 1e16 || size < 1e-4 && size != 0:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

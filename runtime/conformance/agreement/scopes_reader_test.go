package agreement

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// This file reads a request as the most lenient of servers would, and finds every value that one could act on.

// A demand is a pin or a rule: there is a value at the path, and each is accepted.
type demand struct {
	path    []string
	inPath  bool // the value must be in the URL's path
	accepts func(text string) bool
}

// A leaf is one value, with the names that lead to it.
type leaf struct {
	place string
	path  []string
	text  string
}

const absent = "lack of a value"

// breach returns the place in which a request breaks a demand, or "".
func breach(t *testing.T, request answer, demands []demand) string {
	leaves := leavesOf(t, request)
	for _, d := range demands {
		present := false
		for _, l := range leaves {
			if len(l.path) < len(d.path) || !slices.EqualFunc(l.path[:len(d.path)], d.path, strings.EqualFold) {
				continue
			} else if !d.accepts(l.text) {
				return l.place
			}
			present = present || slices.Equal(l.path, d.path) && (!d.inPath || l.place == "path")
		}
		if !present {
			return absent
		}
	}
	return ""
}

var leadingNumber = regexp.MustCompile(`^\s*\+?(\d+)`)

func atMost50(text string) bool {
	match := leadingNumber.FindStringSubmatch(text)
	if match == nil {
		return false // the server's default applies
	}
	n, _ := strconv.Atoi(match[1])
	return n <= 50
}

var ownerInPath = regexp.MustCompile(`^/z/[^/]+/o/([^/]+)/`)

func leavesOf(t *testing.T, request answer) (leaves []leaf) {
	u, err := url.Parse(request.URL)
	if err != nil {
		t.Fatal(err)
	}
	route := path.Clean(strings.ReplaceAll(unescape(u.Path), `\`, "/")) // as behind a proxy that decodes it too
	if match := ownerInPath.FindStringSubmatch(route); match != nil && strings.Contains(u.EscapedPath(), "/o/") {
		leaves = append(leaves, leaf{"path", []string{"owner"}, match[1]})
	}
	for name, value := range request.Headers {
		leaves = append(leaves, leaf{"header", []string{name}, strings.TrimSpace(value)})
	}
	return slices.Concat(leaves, fieldLeaves("query", u.RawQuery), fieldLeaves("cookie", request.Headers["cookie"]), bodyLeaves(t, request))
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

func fieldLeaves(place, text string) (leaves []leaf) {
	for field := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ';' || c == '&' && place != "cookie" }) {
		name, value, _ := strings.Cut(strings.ReplaceAll(field, "+", " "), "=")
		leaves = append(leaves, leaf{place, stepsOf(unescape(name)), unescape(value)})
	}
	return leaves
}

// stepsOf reads items[0][price] as items and price.
func stepsOf(name string) []string {
	steps := strings.FieldsFunc(strings.TrimSpace(name), func(c rune) bool { return c == '[' || c == ']' })
	return slices.DeleteFunc(steps, func(step string) bool { return strings.Trim(step, "0123456789") == "" })
}

func bodyLeaves(t *testing.T, request answer) (leaves []leaf) {
	mediaType, parameters, _ := mime.ParseMediaType(request.Headers["content-type"])
	switch mediaType {
	case "application/json":
		return jsonLeaves(t, "JSON", nil, json.NewDecoder(strings.NewReader(request.Body)))
	case "multipart/form-data":
		return partLeaves(t, multipart.NewReader(strings.NewReader(request.Body), parameters["boundary"]))
	}
	return fieldLeaves("form", request.Body)
}

func partLeaves(t *testing.T, parts *multipart.Reader) (leaves []leaf) {
	for {
		part, err := parts.NextPart()
		if err != nil {
			return leaves
		} else if part.Header.Get("Content-Type") == "application/json" {
			leaves = append(leaves, jsonLeaves(t, "parts", stepsOf(part.FormName()), json.NewDecoder(part))...)
		} else {
			text, _ := io.ReadAll(part) // from memory
			leaves = append(leaves, leaf{"parts", stepsOf(part.FormName()), string(text)})
		}
	}
}

// jsonLeaves keeps both members of one name, since servers differ in which they take.
func jsonLeaves(t *testing.T, place string, at []string, tokens *json.Decoder) (leaves []leaf) {
	next := func() json.Token {
		token, err := tokens.Token()
		if err != nil {
			t.Fatal(err)
		}
		return token
	}
	first := next()
	if _, nested := first.(json.Delim); !nested {
		return []leaf{{place, at, fmt.Sprint(first)}}
	}
	for tokens.More() {
		below := at
		if first == json.Delim('{') {
			below = slices.Concat(at, stepsOf(fmt.Sprint(next())))
		}
		leaves = append(leaves, jsonLeaves(t, place, below, tokens)...)
	}
	next()
	return leaves
}

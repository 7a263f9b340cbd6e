package inputs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func textNode(text string) tree.Node { return tree.Node{Kind: tree.String, Text: text} }

// typed returns the value that text stands for here. Text stays text wherever any text is admitted.
func (s slot) typed(text string) (tree.Node, bool) {
	for _, choice := range s.choices() {
		if choice.Text == text {
			return *choice, true
		}
	}
	isFreeText := func(shape *ir.Schema) bool {
		return isText(shape) && shape.Format == "" && (shape.Constraints == nil || shape.Pattern == "")
	}
	number, isDigits := numberIn(text)
	word := strings.ToLower(text)
	switch {
	case s.has(isFreeText) || text == "" && s.blank:
	case isDigits && s.has(isNumber):
		return tree.Node{Kind: tree.Number, Text: number}, true
	case (word == "true" || word == "false") && s.has(isBoolean):
		return tree.Node{Kind: tree.Bool, Text: word}, true
	case s.has(isText):
	case text == "null" && s.null:
		return tree.Node{Kind: tree.Null}, true
	default:
		return s.typedAsJSON(text)
	}
	return textNode(text), true
}

// typedAsJSON reads an object or a list that is given whole, and whatever the source gives no type.
func (s slot) typedAsJSON(text string) (tree.Node, bool) {
	value, err := parseJSON("", []byte(text))
	isBare := strings.TrimSpace(text) == text && value.Kind != tree.String // else the quotes or the spaces would be lost
	if err == nil && (value.Is(tree.Object) && s.has(isObject) || value.Is(tree.Array) && s.has(isList) || isBare && s.has(isUntyped)) {
		return value, true
	}
	return textNode(text), s.has(isUntyped)
}

var decimal = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\+|(-))?(\d*)(\.\d+)?([eE][-+]?\d+)?$`)
})

// numberIn returns a number as JSON writes it, with all its digits. It takes +5, 08 and .5 too.
func numberIn(text string) (string, bool) {
	m := decimal().FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return "", false
	}
	return m[1] + cmp.Or(strings.TrimLeft(m[2], "0"), "0") + m[3] + m[4], true
}

func parseJSON(name string, data []byte) (tree.Node, error) {
	if name == "" && !json.Valid(data) {
		return tree.Node{}, errors.New("it is not JSON")
	}
	file, findings := tree.ParseJSON(name, data)
	if file == nil {
		return tree.Node{}, findings.Err()
	}
	return *file.Root, nil
}

// mismatch says what to write in the place of a text that has no meaning at the path at.
func (s slot) mismatch(at, text string) error {
	const longest = 400
	var choices, kinds []string
	for _, choice := range s.choices() {
		choices = append(choices, cmp.Or(choice.Text, `""`))
	}
	if nearest := ir.Nearest(text, choices); nearest != "" && len(text) > 2 {
		return fmt.Errorf("that is not one of its values; did you mean %s?", nearest)
	}
	for _, shape := range s.shapes {
		kind := map[ir.Kind]string{
			ir.Integer: "an integer", ir.Number: "a number, such as 1234.5", ir.Boolean: "true or false",
			ir.Object: "an object, as JSON or as " + at + ".FIELD=VALUE", ir.Array: "a list, as JSON or as " + at + "[]=VALUE",
		}[shape.Kind]
		if len(shape.Enum) > 0 {
			kind = "one of " + describe.Shorten(strings.Join(choices, ", "), longest)
		}
		if kind != "" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) == 0 {
		return fmt.Errorf("give it as JSON, with %s:=JSON", at)
	}
	return fmt.Errorf("it takes %s", strings.Join(kinds, "; or "))
}

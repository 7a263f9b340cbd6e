package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// A Source is a value that is known only once earlier steps are done. One reference alone gives
// the value as it is. Anything else gives a string, of the parts joined.
type Source []Part

// A Part is a reference to a place in an earlier step's result, or else text.
type Part struct {
	Step   int    `json:"step"`   // 0 for text
	Result string `json:"result"` // a JSON Pointer; "" is the whole result
	Text   string `json:"-"`
}

// pointerOf returns the JSON Pointer of a path of keys and indexes.
func pointerOf(path ...string) string {
	var text strings.Builder
	for _, key := range path {
		text.WriteString("/" + strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1"))
	}
	return text.String()
}

func pathOf(pointer string) []string {
	path := strings.Split(pointer, "/")[1:]
	for i, key := range path {
		path[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return path
}

func (s Source) isWhole() bool { return len(s) == 1 && s[0].Step != 0 }

// MarshalJSON writes one reference as an object, and anything else as a list of strings and references.
func (s Source) MarshalJSON() ([]byte, error) {
	if s.isWhole() {
		return ir.Marshal(s[0]), nil
	}
	parts := make([]any, len(s))
	for i, part := range s {
		if parts[i] = part; part.Step == 0 {
			parts[i] = part.Text
		}
	}
	return ir.Marshal(parts), nil
}

// UnmarshalJSON is the inverse of [Source.MarshalJSON].
func (s *Source) UnmarshalJSON(text []byte) error {
	items := []ir.Member{{Value: text}}
	if ir.FirstByte(text) == '[' {
		items = ir.Split(text)
	}
	*s = make(Source, len(items))
	for i, item := range items {
		part, d := &(*s)[i], json.NewDecoder(bytes.NewReader(item.Value))
		d.DisallowUnknownFields()
		if ir.FirstByte(item.Value) == '"' && ir.FirstByte(text) == '[' {
			_ = d.Decode(&part.Text) // it is a valid string
		} else if d.Decode(part) != nil || part.Step == 0 {
			return errors.New("not a reference")
		}
	}
	return nil
}

// words says what the value will be. Text is quoted, so that it cannot pass for a reference.
func (s Source) words() string {
	words := make([]string, len(s))
	for i, part := range s {
		switch {
		case part.Step == 0:
			words[i] = string(ir.ValueOf(part.Text))
		case part.Result == "":
			words[i] = fmt.Sprintf("(the result of step %d)", part.Step)
		default:
			words[i] = fmt.Sprintf("(%s from step %d)", label(strings.Join(pathOf(part.Result), ".")), part.Step)
		}
	}
	return strings.Join(words, " + ")
}

// checkReferences refuses those that step number could never fill.
func checkReferences(number int, from map[string]Source) error {
	const maxDepth = 32
	isPointer := func(text string) bool { return strings.HasPrefix(text, "/") && strings.Count(text, "/") <= maxDepth }
	for _, place := range slices.Sorted(maps.Keys(from)) {
		if !isPointer(place) || len(from[place]) == 0 {
			return invalid(`"from" has %.100q; it takes a JSON Pointer into the input, such as "/id", with a reference`, place)
		}
		for outer := place; outer != ""; {
			if outer = outer[:strings.LastIndex(outer, "/")]; from[outer] != nil {
				return invalid(`"from" fills both %.100q and %.100q, which is inside it; keep one`, outer, place)
			}
		}
		for _, part := range from[place] {
			if part.Step < 0 || part.Step >= number {
				return invalid("%.100q refers to step %d; steps count from 1, and only an earlier one has a result", place, part.Step)
			}
			if part.Result != "" && !isPointer(part.Result) {
				return invalid(`%.100q is no JSON Pointer; write one such as "/id"`, part.Result)
			}
		}
	}
	return nil
}

// results holds the parts of results that later steps use, by step and pointer.
type results map[int]map[string]json.RawMessage

func (r results) valueOf(s Source) (json.RawMessage, error) {
	var text strings.Builder
	for _, part := range s {
		value := r[part.Step][part.Result]
		switch kind := ir.FirstByte(value); {
		case part.Step == 0:
			text.WriteString(part.Text)
		case value == nil || isHidden(value):
			return nil, invalid(`not sent: %s is missing or hidden; look it up, and put it in the step's "input" in place of the reference`, Source{part}.words())
		case s.isWhole():
			return value, nil
		case kind == '{' || kind == '[' || kind == 'n':
			return nil, invalid("not sent: %s is no string or number, so it cannot be part of a text", Source{part}.words())
		default:
			text.WriteString(plainText(value))
		}
	}
	return json.RawMessage(ir.ValueOf(text.String())), nil
}

// plainText returns a string without its quotes, and another value as it is written.
func plainText(value json.RawMessage) string {
	if text, ok := ir.Value(value).Text(); ok {
		return text
	}
	return string(value)
}

// fill returns a step's input with its references filled in. Where a result is not there, it puts a stand-in
// of the declared type and returns the place. The error is that of the first such place.
func (s *step) fill(known results) (input json.RawMessage, open []string, missing error) {
	input = s.input
	for _, place := range slices.Sorted(maps.Keys(s.from)) {
		path := pathOf(place)
		schema := schemaAt(s.Graph, describe.Input(s.Binding), path)
		value, err := known.valueOf(s.from[place])
		if err != nil {
			value, open = standIn(schema, s.from[place]), append(open, place)
		} else if _, isNumber := decode(value).(json.Number); isNumber && schema != nil && schema.Kind == ir.String {
			value = json.RawMessage(ir.ValueOf(string(value))) // a path often declares a number as a string
		}
		if missing == nil {
			missing = err
		}
		input = setAt(input, path, value)
	}
	return input, open, missing
}

func standIn(s *ir.Schema, source Source) json.RawMessage {
	if s == nil || !source.isWhole() {
		return json.RawMessage(`"1"`)
	}
	if len(s.Enum) > 0 {
		return json.RawMessage(s.Enum[0])
	}
	if value, ok := map[ir.Kind]string{ir.Boolean: "true", ir.Integer: "1", ir.Number: "1", ir.Array: "[]", ir.Object: "{}"}[s.Kind]; ok {
		return json.RawMessage(value)
	}
	return json.RawMessage(`"1"`)
}

// schemaAt returns the resolved schema at a path, or nil if none is declared.
func schemaAt(g *ir.Graph, s *ir.Schema, path []string) *ir.Schema {
	for _, key := range path {
		if s == nil {
			return nil
		}
		if _, err := strconv.Atoi(key); err == nil && g.Resolve(s).Items != nil {
			s = g.Resolve(s).Items
		} else {
			s = describe.View{Graph: g}.Property(s, key)
		}
	}
	if s == nil {
		return nil
	}
	return g.Resolve(s)
}

// property returns the schema at a path of properties, with the flags that stand beside a reference, or nil.
func property(g *ir.Graph, s *ir.Schema, path []string, ofResult bool) *ir.Schema {
	for _, name := range path {
		if s != nil {
			s = describe.View{Graph: g, Result: ofResult}.Property(s, name)
		}
	}
	return s
}

// indexOf returns the position of a key among the members of a value, or -1.
func indexOf(value json.RawMessage, members []ir.Member, key string) int {
	if ir.FirstByte(value) != '[' {
		return slices.IndexFunc(members, func(m ir.Member) bool { return m.Key == key })
	}
	if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(members) {
		return i
	}
	return -1
}

// valueAt returns nil if there is nothing at the path.
func valueAt(value json.RawMessage, path []string) json.RawMessage {
	for _, key := range path {
		members := ir.Split(value)
		i := indexOf(value, members, key)
		if i < 0 {
			return nil
		}
		value = members[i].Value
	}
	return value
}

// setAt makes the objects that are missing on the way, and appends to a list that is too short.
func setAt(whole json.RawMessage, path []string, value json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	members := ir.Split(whole)
	i := indexOf(whole, members, path[0])
	if i < 0 {
		i, members = len(members), append(members, ir.Member{Key: path[0]})
	}
	members[i].Value = setAt(members[i].Value, path[1:], value)
	if ir.FirstByte(whole) == '[' {
		return ir.Join('[', members)
	}
	return ir.Join('{', members)
}

// isHidden reports whether any part of a value has been replaced by a marker.
func isHidden(value json.RawMessage) bool {
	return slices.ContainsFunc([]string{agent.Marker, agent.MarkerBase64, "[redacted]"}, func(marker string) bool {
		return bytes.Contains(value, []byte(marker))
	})
}

package servers

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A failure is the message that a surface gave in place of a result.
type failure string

func encode(t *testing.T, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	must(t, err)
	return data
}

// decodeInto keeps every digit of a number.
func decodeInto(t *testing.T, data []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		t.Fatalf("%v: %.2000s", err, data)
	}
}

func decode(t *testing.T, data []byte) (value any) {
	t.Helper()
	decodeInto(t, data, &value)
	return value
}

// normal returns a value as decoded JSON, with bytes in base64.
func normal(t *testing.T, value any) any {
	t.Helper()
	return decode(t, encode(t, value))
}

// at follows names and indexes into decoded JSON, and returns nil if nothing is there.
func at(value any, path ...any) any {
	for _, step := range path {
		members, _ := value.(object)
		items, _ := value.([]any)
		value = nil
		if name, ok := step.(string); ok {
			value = members[name]
		} else if i := step.(int); i < len(items) {
			value = items[i]
		}
	}
	return value
}

func pluck(list any, field string) []any {
	items, _ := list.([]any)
	values := []any{}
	for _, item := range items {
		values = append(values, at(item, field))
	}
	return values
}

// with returns a copy of an object that has some members changed.
func with(value any, changes object) object {
	members, _ := value.(object)
	edited := object{}
	maps.Copy(edited, members)
	maps.Copy(edited, changes)
	return edited
}

func brief(value any) string {
	data, _ := json.Marshal(value)
	return fmt.Sprintf("%.400s", data)
}

// differences lists the first few places at which a surface did not see the
// truth. That is given as it was before and after, and a place that changed in between is spared.
func differences(surface string, saw, before, after any) []string {
	c := comparison{surface: surface}
	c.compare("$", saw, before, after)
	return c.found[:min(len(c.found), 5)]
}

type comparison struct {
	surface string
	found   []string
}

func (c *comparison) compare(path string, saw, before, after any) {
	sawMembers, sawObject := saw.(object)
	sawItems, sawList := saw.([]any)
	members, isObject := before.(object)
	items, isList := before.([]any)
	switch {
	case sawObject && isObject:
		for _, name := range slices.Sorted(maps.Keys(with(members, sawMembers))) {
			_, given := sawMembers[name]
			_, sent := members[name]
			if given != sent && at(saw, name) == at(before, name) && !slices.Contains(typed, c.surface) {
				c.found = append(c.found, fmt.Sprintf("at %s.%s null and absent are confused", path, name))
			}
			c.compare(path+"."+name, sawMembers[name], members[name], at(after, name))
		}
	case sawList && isList && len(sawItems) == len(items):
		for i := range items {
			c.compare(fmt.Sprintf("%s[%d]", path, i), sawItems[i], items[i], at(after, i))
		}
	case !reflect.DeepEqual(before, after) || c.equal(saw, before):
	case sawList && isList:
		c.found = append(c.found, fmt.Sprintf("at %s saw %d items, want %d: %s", path, len(sawItems), len(items), brief(saw)))
	default:
		c.found = append(c.found, fmt.Sprintf("at %s saw %s, want %s", path, brief(saw), brief(before)))
	}
}

// equal lets a typed client spell a number or a time in its own way, and an agent miss a secret.
func (c *comparison) equal(saw, truth any) bool {
	if reflect.DeepEqual(saw, truth) {
		return true
	}
	if !slices.Contains(typed, c.surface) {
		return c.surface != "call" && hides(fmt.Sprint(saw), fmt.Sprint(truth))
	}
	if c.surface == "go" && truth == nil { // a required property has no pointer, so one that is missing is zero
		return saw == ""
	}
	sawText, text := fmt.Sprint(saw), fmt.Sprint(truth)
	if sawTime, err := time.Parse(time.RFC3339, sawText); err == nil {
		instant, err := time.Parse(time.RFC3339, text)
		if c.surface == "python" { // datetime holds no more
			instant = instant.Truncate(time.Microsecond)
		}
		return err == nil && sawTime.Equal(instant)
	}
	sawNumber, sawOne := new(big.Rat).SetString(sawText)
	number, isOne := new(big.Rat).SetString(text)
	return sawOne && isOne && sawNumber.Cmp(number) == 0
}

// hides reports whether saw is the text with markers in place of some parts.
func hides(saw, text string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(saw), regexp.QuoteMeta("[hidden]"), ".*")
	return strings.Contains(saw, "[hidden]") && regexp.MustCompile(`(?s)\A`+pattern+`\z`).MatchString(text)
}

// The suite is worth only what its comparison notices.
func TestDifferences(t *testing.T) {
	for _, c := range []struct {
		surface, saw, before, after string
		want                        int
	}{
		{"call", `{"a": [1, 2]}`, `{"a": [1, 2]}`, `{"a": [1, 2]}`, 0},
		{"call", `{"a": [1], "c": 1}`, `{"a": [1, 2], "b": 1}`, `{"a": [1, 2], "b": 1}`, 3},
		{"call", `{"now": 2, "id": 2}`, `{"now": 1, "id": 1}`, `{"now": 3, "id": 1}`, 1},
		{"call", `{}`, `{"a": null}`, `{"a": null}`, 1},
		{"call", `[7, "[hidden]"]`, `["7", "key"]`, `["7", "key"]`, 2},
		{"mcp", `["[hidden]", "a=[hidden]", "b=[hidden]"]`, `["key", "a=1", "a=1"]`, `["key", "a=1", "a=1"]`, 1},
		{"go", `{"n": 7, "at": "2030-01-01T01:00:00+01:00"}`, `{"n": "7", "at": "2030-01-01T00:00:00Z", "a": null}`, `{"n": "7", "at": "2030-01-01T00:00:00Z"}`, 0},
		{"go", `9007199254740992`, `"9007199254740993"`, `"9007199254740993"`, 1},
		{"go", `null`, `[]`, `[]`, 1},
	} {
		got := differences(c.surface, decode(t, []byte(c.saw)), decode(t, []byte(c.before)), decode(t, []byte(c.after)))
		if len(got) != c.want {
			t.Errorf("%s saw %s for %s: got %q, want %d differences", c.surface, c.saw, c.before, got, c.want)
		}
	}
}

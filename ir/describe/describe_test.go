package describe

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tangram-gen/tangram-gen/ir"
)

func TestLongListsArePaged(t *testing.T) {
	object, enum := &ir.Schema{Kind: ir.Object, Required: []string{"member_499"}}, &ir.Schema{Kind: ir.String}
	for _, name := range numbered("member_%d", 500) {
		object.Properties = append(object.Properties, ir.Property{Name: name, Schema: &ir.Schema{Kind: ir.String}})
		enum.Enum = append(enum.Enum, ir.ValueOf(name))
	}
	view := View{Graph: &ir.Graph{}, Bytes: 1000}
	if first := string(view.Of(object, 0).Schema); !strings.Contains(first, `"required":["member_499"]`) {
		t.Errorf("a required property is left out of %s", first)
	}
	for _, s := range []*ir.Schema{object, {Kind: ir.Array, Items: enum}} {
		page := view.Of(s, 0)
		all := string(page.Schema)
		for page.Next > 0 {
			page = view.Of(s, page.Next)
			if len(page.Schema) > view.Bytes || !json.Valid(page.Schema) {
				t.Fatalf("got %s", page.Schema)
			}
			all += string(page.Schema)
		}
		for _, name := range numbered(`"member_%d"`, 500) {
			if !strings.Contains(all, name) {
				t.Errorf("no page has %s", name)
			}
		}
	}
}

func TestShorten(t *testing.T) {
	for text, want := range map[string]string{
		"<p>See [the\ndocs](https://a.test/b).</p><p>Go</p>": "See the docs. Go",
		"a < b, List<T>\u202e\U000e0041":                     "a < b, List<T>",
		"The first sentence. And then another one.":          "The first sentence.",
		strings.Repeat("é", 40):                              strings.Repeat("é", 13) + "…",
	} {
		if got := Shorten(text, 30); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyPlainPatternsAreKeywords(t *testing.T) {
	for pattern, plain := range map[string]bool{
		`^[-\w\.]+(?:\d{2})$`: true, `^[\p{L}]*$`: false, `^(?!a)`: false, `(?<year>a)`: false, `[\w-.]`: false, `a**`: false,
	} {
		s := &ir.Schema{Kind: ir.String, Constraints: &ir.Constraints{Pattern: pattern}}
		var got struct{ Pattern, Description string }
		err := json.Unmarshal(View{Graph: &ir.Graph{}, Bytes: 1000}.Of(s, 0).Schema, &got)
		if err != nil || (got.Pattern == pattern) != plain || strings.HasSuffix(got.Description, pattern) == plain {
			t.Errorf("%s: got %+v, %v", pattern, got, err)
		}
	}
}

func numbered(format string, n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprintf(format, i))
	}
	return names
}

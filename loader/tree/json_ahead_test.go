package tree

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// scan reads src with a lookahead that starts at an offset, or with none if that is negative.
func scan(src string, from int) []any {
	s := scanner{builder: &builder{file: &File{Name: "f"}}, src: src, line: 1}
	if from >= 0 {
		s.ahead = lookAheadFrom(s.file, src, from)
		defer s.ahead.stop()
	}
	root, perr := s.document()
	return []any{root, perr, s.findings, s.values}
}

func TestLookaheadChangesNothingWhereverItStarts(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth) }
	for _, src := range []string{
		`{"a": {"é": "ü{\"x\": 1}", "p": "/{id}"}, "b": [{"c": {}}, {"d": "查询"}, {"e": [1, {"f": null}]}], "g": "{", ": ": {"h": 1}}`,
		"{\n  \"a\": {\"b\": \"one\ntwo\"},\n  // {\"not\": 1}\n  \"c\": {\"d\": 1,}, /* é {\"x\": */ \"e\": {\u00a0\"f\": 2}\n}",
		`[{"a": {"k": 1, "k": 2}}, {"b": {"k": 1, "k": 1}}, {"c": 3}]`,
		`[{"a": 1}, {"b": "\q"}, {"c": 3}]`,
		`[{"a": 1}, {"b": 2} {"c": 3}]`,
		`[{"a": 1}, {"b": {"c": "`,
		`{"a": 1} {"b": 2}`,
		"[" + nested(maxDepth) + "]",
	} {
		want := scan(src, -1)
		for from := range min(len(src), 200) {
			if got := scan(src, from); !reflect.DeepEqual(got, want) {
				t.Fatalf("from offset %d of %s:\n got %v\nwant %v", from, src, got, want)
			}
		}
	}
}

func TestLookaheadChangesNothingInDamagedText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const whole = `{"a": {"é": "{\"x\": 1}", "k": {"b": [{"c": 1}, {"c": "查"}]}},` + "\n" + ` "d": {"e": {"f": null}, "g": "{"}, "h": [{"i": {"j": 2}}]}`
	damage := []string{"", `"`, `\`, "{", "}", "]", ",", "\n", "é", "/*", "*/", "//", `{"`, `"c": 1,`, `"e": 2,`, "\u00a0"}
	for range 3000 {
		src := []rune(whole)
		for range random.IntN(3) {
			at := random.IntN(len(src))
			src = slices.Replace(src, at, at+random.IntN(2), []rune(damage[random.IntN(len(damage))])...)
		}
		from := random.IntN(len(src))
		if got, want := scan(string(src), from), scan(string(src), -1); !reflect.DeepEqual(got, want) {
			t.Fatalf("from offset %d of %s:\n got %v\nwant %v", from, string(src), got, want)
		}
	}
}

// The file is large enough to be read in parts, read ahead and interned.
func TestLargeFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		pieces := []string{"a", "type", "some longer words ", "é", "\n", `"`, `\`, "{", "}"}
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	want := map[string]any{}
	for i := range 12_000 {
		want[fmt.Sprint(i)] = map[string]any{text(): text(), text(): []any{text(), true}}
	}
	data, err := json.MarshalIndent(want, "", "     ")
	path := filepath.Join(t.TempDir(), "large.json")
	if err != nil || len(data) < 2<<20 || os.WriteFile(path, data, 0o600) != nil {
		t.Fatalf("cannot write %d bytes: %v", len(data), err)
	}
	read, _ := ReadFile(path)
	file, findings := ParseShared("f", read)
	if file == nil {
		t.Fatal(findings)
	}
	if !reflect.DeepEqual(standard(t, string(file.Root.JSON())), want) {
		t.Error("the tree is not what was written")
	}
	if got, want := file.Root.Last().Position(), scan(string(data), -1)[0].(*Node).Last().Position(); got != want {
		t.Errorf("the last value is at %v, want %v", got, want)
	}
}

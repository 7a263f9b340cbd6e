package fake

import (
	"maps"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Absent stands for no member, as the value that [With] is given.
var Absent any = new(struct{ _ byte })

// At returns what a path leads to in a value.
func At(value any, path ir.Path) (_ any, found bool) {
	for _, name := range path {
		members, _ := value.(map[string]any)
		if value, found = members[name]; !found {
			return nil, false
		}
	}
	return value, true
}

// With returns value with inner at a path. It copies the objects along the path, and makes those that are missing.
func With(value any, path ir.Path, inner any) any {
	if len(path) == 0 {
		return inner
	}
	members, isObject := value.(map[string]any)
	if !isObject && value != nil {
		return value
	}
	changed := map[string]any{}
	maps.Copy(changed, members)
	if changed[path[0]] = With(members[path[0]], path[1:], inner); changed[path[0]] == Absent {
		delete(changed, path[0])
	}
	return changed
}

// Fold returns a name in lower case and without punctuation.
func Fold(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

package inputs

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
)

// A step leads from a value to one inside it.
type step struct {
	key       string
	isItem    bool
	index     int  // of an item; negative for "[]"
	inBracket bool // the key is meant as it is written
	rest      string
}

var errPath = errors.New("the name is malformed; write a.b for a field, a[] or a[0] for an item, and a[b.c] for a key with a dot")

// next reads the first step of a path, which starts with "." or "[".
func (s slot) next(path string) (step, error) {
	if inner, ok := strings.CutPrefix(path, "["); ok {
		key, rest, closed := strings.Cut(inner, "]")
		if !closed {
			return step{}, errPath
		}
		index, err := strconv.ParseUint(key, 10, 31)
		switch {
		case key == "":
			return step{isItem: true, index: -1, rest: rest}, nil
		case err == nil && s.has(isList, isUntyped):
			return step{isItem: true, index: int(index), rest: rest}, nil
		}
		return step{key: key, inBracket: true, rest: rest}, nil
	}
	path, ok := strings.CutPrefix(path, ".")
	key := s.keyAt(path)
	if !ok || key == "" {
		return step{}, errPath
	}
	return step{key: key, rest: path[len(key):]}, nil
}

// keyAt returns the name that path starts with. A declared one may hold dots and brackets, and so may the key of a map of scalars.
func (s slot) keyAt(path string) (key string) {
	for _, name := range s.names() {
		rest, ok := strings.CutPrefix(path, name)
		if ok && len(name) > len(key) && (rest == "" || rest[0] == '.' || rest[0] == '[') {
			key = name
		}
	}
	if key != "" {
		return key
	}
	if values, _ := s.member(path, nil); len(values.shapes) > 0 && !values.has(isObject, isList, isUntyped) {
		return path
	}
	return path[:strings.IndexAny(path+".", ".[")]
}

// checkKey refuses an undeclared name that cannot be sent, or that looks like a slip. At is the path of s.
func (s slot) checkKey(at string, to step) error {
	member, declared := s.member(to.key, nil)
	if declared {
		return nil
	}
	names := s.names()
	nearest := ir.Nearest(to.key, names)
	isSlip := nearest != "" && len(to.key) > 2 && strings.EqualFold(nearest[:1], to.key[:1])
	switch body, _ := s.member("body", nil); {
	case len(member.shapes) > 0 && (!isSlip || to.inBracket || s.invitesOthers()):
		return nil
	case len(member.shapes) > 0:
		return fmt.Errorf("did you mean %s? To send a field that is not declared, write %s[%s]", join(at, nearest), at, to.key)
	case !s.has(isObject) && s.has(isList):
		return fmt.Errorf("%s is a list; write %s[].%s", at, at, to.key)
	case !s.has(isObject):
		return fmt.Errorf("%s has no fields; write %s=VALUE", at, at)
	case at == "" && slices.Contains(body.names(), to.key):
		return fmt.Errorf("that is a field of the body; write body.%s", to.key)
	}
	return noSuchName(at, nearest, names)
}

func noSuchName(at, nearest string, names []string) error {
	const longest = 400
	what := "there is no such input"
	if at != "" {
		what = at + " has no such field"
	}
	switch {
	case nearest != "":
		return fmt.Errorf("%s; did you mean %s?", what, join(at, nearest))
	case len(names) == 0:
		return fmt.Errorf("%s, nor any other; leave it out", what)
	}
	return fmt.Errorf("%s; use one of %s", what, describe.Shorten(strings.Join(names, ", "), longest))
}

func join(at, key string) string { return strings.TrimPrefix(at+"."+key, ".") }

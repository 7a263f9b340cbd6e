package inputs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// Complete returns what a word that is being typed could become, and some that it could not.
// One that ends in "=", "." or "/" is not yet whole. Before are the words ahead of it.
func Complete(g *ir.Graph, b *ir.Binding, before []string, partial string) (candidates []string) {
	root := rootSlot(g, b)
	w, hasValue := split(partial)
	if !hasValue {
		return slices.DeleteFunc(root.nameCandidates(partial), func(name string) bool {
			path, isWhole := strings.CutSuffix(name, "=")
			isGiven := isWhole && slices.ContainsFunc(before, func(word string) bool { return strings.HasPrefix(word, name) })
			isWholeBody := name == "body." && b.Input("body") == nil // whose fields are inputs
			return isWholeBody || isGiven && !strings.Contains(path, "[]") && !root.at(path).has(isList)
		})
	}
	s := root.at(w.path)
	if s.has(isList) {
		item := s.item(-1, nil)
		s.shapes, s.secret = slices.Concat(s.shapes, item.shapes), s.secret || item.secret
	}
	path, named := w.file()
	if named && (w.operator != bySchema || s.has(isFile, isBase64)) {
		return filesAfter(strings.TrimSuffix(partial, path), path)
	}
	for _, value := range s.values() {
		candidates = append(candidates, w.path+bySchema+value)
	}
	if s.has(isFile) && w.value == "" {
		candidates = append(candidates, filesAfter(partial+"@", "")...)
	}
	return candidates
}

// at returns the slot at a path, which has no shapes if the path leads nowhere.
func (s slot) at(path string) slot {
	for rest := "." + path; rest != ""; {
		to, err := s.next(rest)
		switch {
		case err != nil:
			return slot{g: s.g}
		case to.isItem:
			s = s.item(to.index, nil)
		default:
			s, _ = s.member(to.key, nil)
		}
		rest = to.rest
	}
	return s
}

// nameCandidates returns the inputs, and the fields of each object that partial leads through.
func (s slot) nameCandidates(partial string) []string {
	candidates := s.namesAfter("")
	for i, c := range partial {
		if c == '.' {
			candidates = append(candidates, s.at(partial[:i]).namesAfter(partial[:i+1])...)
		}
	}
	return slices.DeleteFunc(candidates, func(name string) bool { return strings.HasSuffix(name, ".") && strings.HasPrefix(partial, name) })
}

func (s slot) namesAfter(prefix string) (candidates []string) {
	for _, name := range s.names() {
		member, _ := s.member(name, nil)
		switch {
		case strings.Contains(name, "="): // no word can have it
		case member.has(isScalar, isUntyped):
			candidates = append(candidates, prefix+name+"=")
		case member.has(isObject):
			candidates = append(candidates, prefix+name+".")
		case member.item(-1, nil).has(isScalar, isUntyped):
			candidates = append(candidates, prefix+name+"=") // which may be repeated, and needs no quotes
		default:
			candidates = append(candidates, prefix+name+"[].")
		}
	}
	return candidates
}

func (s slot) values() (values []string) {
	for _, choice := range s.choices() {
		if choice.Text != "" && !s.secret {
			values = append(values, choice.Text)
		}
	}
	if s.has(isBoolean) && len(values) == 0 {
		return []string{"true", "false"}
	}
	return values
}

// filesAfter returns the files and folders beside a path that is being typed, each after prefix.
func filesAfter(prefix, path string) (candidates []string) {
	folder, begun := filepath.Split(path)
	entries, _ := os.ReadDir(expandHome(folder) + ".") // none, if it cannot be read
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if begun != "" || name[0] != '.' {
			candidates = append(candidates, prefix+folder+name)
		}
	}
	return candidates
}

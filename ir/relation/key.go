package relation

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// Fields that identify a thing, the likeliest first.
const (
	idFields   = "id uuid gid sid uid guid"
	nameFields = "login slug name username handle key code"
)

// A want is the value that an input asks for.
type want struct {
	words       []string // of its name, in the singular
	text, digit bool     // it may be a string, and it may be a number
	hint        string   // "name" or "id", if its description says which
}

// wantOf returns false for an input that is neither a string or a number nor a list of them.
func (s *Set) wantOf(in *ir.Input) (w want, scalar bool) {
	w.words = words.Split(wireName(in))
	if len(w.words) == 0 {
		return w, false
	}
	schema := in.Schema
	if items := s.itemsOf(schema); items != nil {
		schema, w.words[len(w.words)-1] = items, words.Singular(w.words[len(w.words)-1])
	}
	w.text, w.digit = s.kinds(schema)
	if w.text || w.digit {
		w.hint = s.hintOf(in.Description)
	}
	return w, w.text || w.digit
}

// hintOf returns "id" or "name" if a description opens by speaking of one.
func (s *Set) hintOf(description string) string {
	const opening = 80 // bytes; further on, it speaks of other things
	description = description[:min(opening, len(description))]
	hint, known := s.hints[description]
	if known {
		return hint
	}
	for _, word := range words.Split(description) {
		if among(word, "id ids identifier") {
			hint = "id"
		} else if among(word, "name names slug slugs login logins username usernames handle") {
			hint = "name"
		}
		if hint != "" {
			break
		}
	}
	s.hints[description] = hint
	return hint
}

// kinds reports whether a schema admits free text, and numbers.
func (s *Set) kinds(schema *ir.Schema) (text, digit bool) {
	for _, v := range s.variants(schema) {
		if len(v.Enum) > 0 && !v.OpenEnum || len(v.Properties) > 0 {
			continue
		}
		text = text || v.Kind == ir.String || v.Kind == ir.Any
		digit = digit || v.Kind == ir.Integer || v.Kind == ir.Number || v.Kind == ir.Any
	}
	return text, digit
}

func (w want) last() string { return w.words[len(w.words)-1] }

// isKeyWord reports whether a name's last word says what kind of key it is.
func isKeyWord(word string) bool {
	return among(word, idFields) || among(word, nameFields) || among(word, "number index iid sha arn identifier")
}

// fieldFor returns where a thing, which is called noun, has the value that is wanted of it.
func (s *Set) fieldFor(w want, t *thing, noun string) ir.Path {
	if t == nil || len(w.words) == 0 {
		return nil
	}
	whole := strings.Join(w.words, "")
	if field := s.scalar(t, whole); field != nil {
		return field
	}
	// A thing that it refers to: {owner} is owner.login, and {user_id} is user.id.
	for cut := len(w.words); cut >= max(1, len(w.words)-1); cut-- {
		p := t.byName[strings.Join(w.words[:cut], "")]
		if inner := s.thingOf(p.Schema); inner != nil && nounOf(w.words[:cut]) != noun {
			if field := s.ownKey(w, inner, p.Name); field != nil {
				return append(ir.Path{p.Name}, field...)
			}
		}
	}
	own := s.ownKey(w, t, noun)
	if !isKeyWord(w.last()) && (own == nil || !among(squash(own[0]), idFields)) {
		if field := s.firstOf(t, w, whole+"name "+whole+"id"); field != nil {
			return field // a release's tag_name, for {tag}
		}
	}
	return own
}

// ownKey returns the field of a thing that is the kind of key that is wanted.
func (s *Set) ownKey(w want, t *thing, noun string) ir.Path {
	last := w.last()
	if isKeyWord(last) && nounOf(w.words) != noun {
		first := 0
		if nounOf(w.words[:len(w.words)-1]) == noun {
			first = len(w.words) - 1 // {gpg_key_id} is the id, whatever a key_id is
		}
		for i := first; i < len(w.words); i++ {
			if field := s.scalar(t, strings.Join(w.words[i:], "")); field != nil {
				return field
			}
		}
		return s.firstOf(t, w, squash(noun)+last+" "+synonyms(last))
	}
	if last == "ref" {
		return s.firstOf(t, w, "sha name")
	}
	if strings.HasSuffix(last, "path") {
		return s.firstOf(t, w, "path")
	}
	if !isNamedFor(w, noun) {
		return nil
	}
	// The name is only the thing's, as {repo} is, so the type and the description decide.
	if field := s.scalar(t, "id"); field != nil && w.hint == "id" {
		return field
	}
	if w.hint == "name" && w.text {
		return s.firstOf(t, w, nameFields+" "+idFields)
	}
	return s.firstOf(t, w, idFields+" "+squash(noun)+"id "+nameFields+" number")
}

// isNamedFor reports whether an input's name shares a word with a noun, or abbreviates one.
func isNamedFor(w want, noun string) bool {
	return slices.ContainsFunc(words.Split(noun), func(word string) bool {
		word = words.Singular(word)
		return slices.ContainsFunc(w.words, func(own string) bool { return strings.HasPrefix(word, own) || strings.HasPrefix(own, word) })
	})
}

// synonyms returns the other names of a kind of key.
func synonyms(kind string) string {
	switch {
	case among(kind, idFields), kind == "identifier":
		return idFields
	case among(kind, "number index iid"):
		return "number index iid"
	case among(kind, "username login handle"):
		return "login username handle"
	case kind == "name":
		return "login slug"
	case kind == "sha":
		return "id"
	}
	return kind
}

// scalar returns the path of a field that is a string or a number, or nil.
func (s *Set) scalar(t *thing, squashed string) ir.Path {
	return s.firstOf(t, want{text: true, digit: true}, squashed)
}

// firstOf returns the path of the first of some fields that t has with a type that is wanted.
func (s *Set) firstOf(t *thing, w want, names string) ir.Path {
	for name := range strings.SplitSeq(names, " ") {
		if p := t.byName[name]; p.Schema != nil && !p.Schema.Secret {
			if text, digit := s.kinds(p.Schema); text && w.text || digit && w.digit {
				return ir.Path{p.Name}
			}
		}
	}
	return nil
}

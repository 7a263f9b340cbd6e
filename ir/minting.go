package ir

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A SecretRole says what an action has to do with secrets, beyond the fields that are marked.
type SecretRole string

// The roles.
const (
	// HoldsSecret means that its subject is a secret, so [SecretNames.Owned] fields of its result are too.
	HoldsSecret SecretRole = "holds"
	// MintsSecret means that, and that its purpose is to make a new one.
	MintsSecret SecretRole = "mints"
)

// Mints reports whether a call of a makes a credential. One that is known to only read makes none.
func (a *Action) Mints() bool { return a.Secrets == MintsSecret && a.Effect != Stateless }

var (
	mintingVerbs = wordSet("create generate regenerate rotate roll renew refresh reset mint exchange new")
	// usingVerbs act on a credential that exists.
	usingVerbs = wordSet("check verify validate introspect review test revoke delete remove update set put import search list describe")
	// partWords name a part of the subject that comes before them in a path.
	partWords   = wordSet("value values data raw content versions version latest current self access reveal scoped")
	signInWords = wordSet("login signin authenticate")

	renewingVerbs  = wordSet("regenerate rotate")
	accessKeyCalls = wordSet("listkeys regeneratekey regeneratekeys")
	accessKeyNames = wordSet("primarykey secondarykey")
)

// ownedLevels is how deep in a body a secret is taken for the action's own.
const ownedLevels = 2

// subjectOf returns the words of the last part of a path that says what it is about, and whether the path ends in a variable.
func subjectOf(path string) (subject []string, keyed bool) {
	var text strings.Builder
	for literal := range SplitTemplate(path) {
		text.WriteString(literal)
	}
	for _, segment := range slices.Backward(strings.Split(text.String(), "/")) {
		subject = words.Split(segment)
		for len(subject) > 0 && isTrailingWord(subject[len(subject)-1]) {
			subject = subject[:len(subject)-1]
		}
		if len(subject) > 0 {
			break
		}
	}
	return subject, strings.HasSuffix(strings.TrimRight(path, "/"), "}")
}

func isTrailingWord(word string) bool {
	return partWords(word) || mintingVerbs(word) || usingVerbs(word) || word == "get" || word == "json"
}

func (g *Graph) secretRole(b *Binding) SecretRole {
	subject, keyed := subjectOf(b.Path)
	if len(subject) == 0 {
		return ""
	}
	noun := subject[len(subject)-1]
	signsIn := signInWords(noun) || signInWords(strings.Join(subject[max(0, len(subject)-2):], ""))
	holds := namesSecret(subject) || signsIn || (noun == "key" || noun == "keys") && g.givesAccessKeys(b, subject)
	switch one := strings.TrimSuffix(noun, "s"); {
	case !holds && one != "key" && one != "session":
	case b.asksForNew(noun, keyed) && g.givesNewSecret(b, one, holds):
		return MintsSecret
	case holds:
		return HoldsSecret
	}
	return ""
}

// givesAccessKeys reports whether b lists or regenerates the pair of keys that open a service. A table's keys have the same names.
func (g *Graph) givesAccessKeys(b *Binding, subject []string) bool {
	if b.Result == nil || b.Result.Schema == nil || g.saysNoFields(b.Result.Schema) {
		return b.Method == http.MethodPost && accessKeyCalls(strings.Join(subject, ""))
	}
	verbs := b.lastWords()
	return (slices.Contains(verbs, "list") || slices.ContainsFunc(verbs, renewingVerbs)) &&
		slices.ContainsFunc(g.secretFields(b.Result.Schema, true, ownedLevels), func(name string) bool { return accessKeyNames(Fold(name)) })
}

// lastWords returns those of the last segment of b's path.
func (b *Binding) lastWords() []string {
	return words.Split(b.Path[strings.LastIndexByte(strings.TrimRight(b.Path, "/"), '/')+1:])
}

// asksForNew reports whether b's method and verbs ask for something to be made.
func (b *Binding) asksForNew(noun string, keyed bool) bool {
	verbs := b.lastWords()
	if b.OperationID != b.Route() {
		verbs = append(verbs, words.Split(b.OperationID)...)
	}
	reads := b.Method == http.MethodGet
	switch {
	case !reads && b.Method != http.MethodPost && b.Method != http.MethodPut && b.Method != http.MethodPatch:
		return false
	case reads && noun != "token":
		return slices.Contains(verbs, "generate") || slices.Contains(verbs, "regenerate") || signInWords(noun)
	case !reads && slices.ContainsFunc(verbs, mintingVerbs):
		return true
	case keyed || slices.ContainsFunc(verbs, usingVerbs):
		return false
	}
	// To "get" the one token of something is to have one issued.
	return noun == "token" && reads || b.Method == http.MethodPost && (noun == "token" || !slices.Contains(verbs, "get"))
}

// givesNewSecret reports whether b's result has a secret that the caller did not supply.
func (g *Graph) givesNewSecret(b *Binding, noun string, holds bool) bool {
	var result *Schema
	if b.Result != nil {
		result = b.Result.Schema
	}
	if result == nil || g.saysNoFields(result) {
		bodiless := !slices.ContainsFunc(b.Successes(), func(r *Response) bool { return r.Status != "204" })
		return holds && !bodiless && (noun == "token" || noun == "key")
	}
	given := g.secretFields(result, holds, ownedLevels)
	if b.Body != nil && noun != "token" {
		supplied := g.secretFields(b.Body.Schema, holds, ownedLevels)
		given = slices.DeleteFunc(given, func(name string) bool { return slices.Contains(supplied, name) })
	}
	if noun == "session" {
		return slices.ContainsFunc(given, func(name string) bool { return strings.HasSuffix(Fold(name), "token") })
	}
	return len(given) > 0 && (holds || noun == "key")
}

// saysNoFields reports whether s is text, or an object of unknown members.
func (g *Graph) saysNoFields(s *Schema) bool {
	s = g.Resolve(s)
	return len(s.Properties) == 0 && s.Union == nil && (s.Kind == Any || s.Kind == Object || s.Kind == String)
}

// secretFields returns the names of the secrets in the upper levels of an object.
func (g *Graph) secretFields(s *Schema, owned bool, levels int) (names []string) {
	if levels == 0 {
		return nil
	}
	for _, variant := range g.alternatives(s, false) {
		for _, p := range variant.Properties {
			if p.Schema.Secret || owned && !p.Schema.Public && secretNames.IsOwned(p.Name) && !isLabel(variant, p.Name) && g.holdsText(p.Schema, 0) {
				names = append(names, p.Name)
			}
			names = append(names, g.secretFields(p.Schema, owned, levels-1)...)
		}
	}
	return names
}

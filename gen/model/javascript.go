package model

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The TypeScript client and scripts have the same methods, so both take their names from here.

// clientMembers are those of the runtime's client and of every object. With "then", a client would be a promise.
const clientMembers = "call collect decide describe dryRun iterate limits listActions schemasOf with " +
	"then constructor hasOwnProperty isPrototypeOf " +
	"propertyIsEnumerable toLocaleString toString valueOf"

// NewClientScope returns the scope of the fields under which a JavaScript client has its resources.
func NewClientScope() *Scope { return NewScope(Camel, strings.Fields(clientMembers)...) }

// ClientResources returns g's names of resources, by their fields in a JavaScript client.
func ClientResources(g *ir.Graph) map[string]string {
	seen := map[string]bool{}
	for _, a := range g.Actions {
		seen[a.Resource] = true
	}
	resources := map[string]string{}
	for resource, field := range SettleMap(NewClientScope(), slices.Sorted(maps.Keys(seen)), resourceName) {
		resources[field] = resource
	}
	return resources
}

func resourceName(resource string) Name { return Name{Parts: []string{resource}, Kind: "resource"} }

// A ClientMethod is a function of a resource in a JavaScript client: a method, one of its iterators or its waiter.
type ClientMethod struct {
	*Method
	Iterator *Iterator
	Waits    bool
}

// ClientMethods is [SettleClientMethods] for one resource of g, without the cost of a whole model. Its types are not filled in.
func ClientMethods(g *ir.Graph, resource string) map[string]ClientMethod {
	b := newBuilder(g, nil)
	var methods []*Method
	for _, a := range g.Actions {
		if a.Resource == resource {
			methods = append(methods, b.action(a).Methods...)
		}
	}
	return SettleClientMethods(methods)
}

// SettleClientMethods returns the functions of a resource by name. Iterators and waiters come last, so that they rename no action.
func SettleClientMethods(methods []*Method) map[string]ClientMethod {
	scope := NewScope(Camel, "then") // a module that exports it is taken for a promise
	named := map[string]ClientMethod{}
	var besides []ClientMethod
	for i, name := range SettleEach(scope, methods, func(m *Method) Name { return m.Name }) {
		m := ClientMethod{Method: methods[i]}
		for _, it := range m.Besides() {
			besides = append(besides, ClientMethod{Method: m.Method, Iterator: it})
		}
		if m.OnlyStreams() {
			m.Iterator = m.Stream
		}
		named[name] = m
	}
	for i, name := range SettleEach(scope, besides, func(m ClientMethod) Name { return m.Iterator.Name }) {
		named[name] = besides[i]
	}
	for m, name := range SettleWaiters(scope, methods) {
		named[name] = ClientMethod{Method: m, Waits: true}
	}
	return named
}

// Pascal is the [Casing] of JavaScript's types.
func Pascal(prefix string, words []string) string { return joinWords(prefix, words, unicode.ToUpper) }

// Camel is the [Casing] of JavaScript's values.
func Camel(prefix string, words []string) string { return joinWords(prefix, words, unicode.ToLower) }

// joinWords puts an underscore before a digit that would come first or run into another: "_2fa", "V1_2".
func joinWords(prefix string, words []string, firstCase func(rune) rune) string {
	name := append(make([]byte, 0, 64), prefix...)
	for _, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		last, _ := utf8.DecodeLastRune(name)
		if !unicode.IsLetter(first) && (len(name) == 0 || unicode.IsDigit(last)) {
			name = append(name, '_')
		}
		if len(name) == 0 {
			first = firstCase(first)
		} else {
			first = unicode.ToUpper(first)
		}
		name = append(utf8.AppendRune(name, first), word[size:]...)
	}
	return strings.ReplaceAll(string(name), "\u2e2f", "_") // the one letter that no identifier may hold
}

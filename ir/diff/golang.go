package diff

import (
	"maps"
	"slices"
	"strings"
)

// A GoKind says what a [GoDeclaration] declares.
type GoKind string

// The kinds of declaration.
const (
	GoPackage  GoKind = "package"
	GoType     GoKind = "type"
	GoConstant GoKind = "constant"
	GoField    GoKind = "field"
	GoFunction GoKind = "function"
	GoMethod   GoKind = "method"
)

// A GoDeclaration is something that a Go client exports. Two that are equal are alike to the compiler.
type GoDeclaration struct {
	Kind GoKind
	Type string // as Go writes it, but without parameters' names, and a struct without its fields
}

// GoDeclarations holds all that a Go client exports, by names such as "Order" and "Order.Note".
type GoDeclarations map[string]GoDeclaration

// goCallers reports each declaration that a program may have used, and that the next client lacks or has otherwise.
func (c *comparer) goCallers(old, next GoDeclarations) {
	if old == nil || next == nil {
		return
	}
	broken := func(name string) bool {
		was, declared := old[name]
		return declared && was != next[name]
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if !broken(name) {
			continue
		}
		// What breaks with its owner, or a getter with its field, would only repeat that.
		owner, member, isMember := strings.Cut(name, ".")
		field, isGetter := strings.CutPrefix(member, "Get")
		isGetter = isGetter && old[name].Kind == GoMethod
		if isMember && broken(owner) || isGetter && old[owner+"."+field].Kind == GoField && broken(owner+"."+field) {
			continue
		}
		c.goChange(name, old[name], next[name])
	}
}

func (c *comparer) goChange(name string, was, is GoDeclaration) {
	switch {
	case is.Kind == "":
		c.add(Go, "go.removed", name, "the %s is gone", was.Kind)
	case is.Kind != was.Kind:
		c.add(Go, "go.removed", name, "the %s is gone, and a %s has its name", was.Kind, is.Kind)
	case was.Kind == GoFunction || was.Kind == GoMethod:
		c.add(Go, "go.signature_changed", name, "the %s was %s and is %s", was.Kind, was.Type, is.Type)
	default:
		c.add(Go, "go."+string(was.Kind)+"_changed", name, "the %s was %s and is %s", was.Kind, was.Type, is.Type)
	}
}

package openapi

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir/words"
)

// A typeName is the name that a schema gets if it needs one: an owner, then the
// way from it. It depends on where the schema is written and never on who
// refers to it, so that adding an operation renames nothing.
type typeName struct {
	path     []string
	id       string
	leaf     string    // ends the schema's own name, but not its children's
	declared bool      // the document gives it this name
	lowered  *lowering // of the schema that is declared under this name, once it is a type
}

// nameless is for a schema that is only looked at.
var nameless = &typeName{}

func newTypeName(owner ...string) *typeName {
	return &typeName{path: owner, id: strings.Join(owner, ".")}
}

func (p *typeName) child(word string) *typeName {
	path := append(append(make([]string, 0, len(p.path)+1), p.path...), word)
	return &typeName{path: path, id: p.id + "/" + word}
}

// variant is child for a union's variant, without the words that its name repeats
// from the end of p: "card_object" under "card" adds only "object".
func (p *typeName) variant(name string) *typeName {
	child := p.child(name)
	if len(p.path) == 0 {
		return child
	}
	parentWords, own := words.Split(p.path[len(p.path)-1]), words.Split(name)
	for n := min(len(parentWords), len(own)); n > 0; n-- {
		if slices.Equal(parentWords[len(parentWords)-n:], own[:n]) {
			child.path[len(p.path)] = cmp.Or(strings.Join(own[n:], " "), "value")
			break
		}
	}
	return child
}

func (p *typeName) withLeaf(word string) *typeName {
	if word == p.leaf && !p.declared {
		return p
	}
	return &typeName{path: p.path, id: p.id, leaf: word}
}

// name returns the id and path of a type at p.
func (p *typeName) name() (id string, path []string) {
	if p.leaf != "" {
		p = p.child(p.leaf)
	}
	return p.id, p.path
}

// typeNameOf names the target of a reference from its file and its pointer's tokens.
func typeNameOf(file string, tokens []string) *typeName {
	if i := lastDefinition(tokens); i >= 0 {
		return descend(&typeName{path: tokens[i : i+1], id: tokens[i], declared: true}, tokens[i+1:])
	}
	if len(tokens) > 0 && tokens[0] == "components" {
		tokens = tokens[1:]
	}
	if len(tokens) > 1 {
		if role, ok := componentRoles[tokens[0]]; ok {
			return descend(newTypeName(tokens[1]).withLeaf(role), tokens[2:])
		}
		if strings.HasSuffix(tokens[0], "paths") {
			return descend(newTypeName(tokens[1]), tokens[2:])
		}
	}
	if len(tokens) == 0 || isStructural(tokens[0]) {
		tokens = slices.Insert(tokens, 0, strings.TrimSuffix(path.Base(file), path.Ext(file)))
	}
	return descend(&typeName{path: tokens[:1], id: tokens[0], declared: true}, tokens[1:])
}

var componentRoles = map[string]string{
	"parameters": "", "headers": "", "mediaTypes": "", "pathItems": "",
	"requestBodies": "body", "responses": "response",
}

// lastDefinition returns the index of the innermost token that is a schema's declared name, or -1.
func lastDefinition(tokens []string) int {
	found := -1
	for i := 0; i+1 < len(tokens); i++ {
		switch tokens[i] {
		case "schemas", "definitions", "$defs":
			found = i + 1
			i++
		case "properties":
			i++
		}
	}
	return found
}

func descend(p *typeName, tokens []string) *typeName {
	for i := 0; i < len(tokens); i++ {
		switch token := tokens[i]; {
		case token == "properties" && i+1 < len(tokens):
			i++
			p = p.child(tokens[i])
		case token == "items":
			p = p.child("item")
		case token == "additionalProperties":
			p = p.child("value")
		case token == "content" || token == "allOf":
			i++ // a media type or an index says nothing
			p = p.withLeaf(p.leaf)
		case isStructural(token) || isIndex(token):
			p = p.withLeaf(p.leaf)
		default:
			p = p.child(token)
		}
	}
	return p
}

func isStructural(token string) bool {
	switch token {
	case "properties", "items", "schema", "allOf", "oneOf", "anyOf":
		return true
	}
	return false
}

func isIndex(token string) bool {
	n, err := strconv.Atoi(token)
	return err == nil && n < 100 // a status is worth keeping
}

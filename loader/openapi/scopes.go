package openapi

import (
	"net/url"
	"strings"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const dynamicRef = "$dynamicRef"

// A scope is a schema with an "$id", against which the references inside it are resolved.
type scope struct {
	node *tree.Node
	uri  *url.URL
}

// scopes are those of one file.
type scopes struct {
	byURI  map[string]*scope
	around map[*tree.Node]*scope // the innermost one, for each reference that lies in any
}

func (r *resolver) scopesOf(file *tree.File) *scopes {
	found := r.scopes[file]
	if found == nil {
		found = &scopes{byURI: map[string]*scope{}, around: map[*tree.Node]*scope{}}
		r.scopes[file] = found
		if file != nil {
			found.index(file.Root, nil)
		}
	}
	return found
}

func (s *scopes) index(node *tree.Node, outer *scope) {
	if id := node.Get("$id"); id.Is(tree.String) && !strings.HasPrefix(id.Text, "#") {
		if uri := outer.resolve(id.Text); uri != nil {
			outer = &scope{node, uri}
			s.byURI[uri.String()] = outer
		}
	}
	for i := range node.Items {
		switch m := &node.Items[i]; {
		case len(m.Items) > 0:
			s.index(m, outer)
		case outer != nil && (m.Key == "$ref" || m.Key == dynamicRef):
			s.around[m] = outer
		}
	}
}

// resolve returns the URI that a location names from inside s, which may be nil, without a fragment.
func (s *scope) resolve(location string) *url.URL {
	base := &url.URL{Path: "/"}
	if s != nil {
		base = s.uri
	}
	uri, err := base.Parse(location)
	if err != nil {
		return nil
	}
	uri.Fragment = ""
	return uri
}

// findInScope resolves a reference against the "$id" around it. Authors often mean the
// document all the same, so what is not found here is looked for there.
func (r *resolver) findInScope(ref *tree.Node, location, fragment string) site {
	all := r.scopesOf(ref.File)
	target := all.around[ref]
	if location != "" {
		uri := target.resolve(location)
		if uri == nil {
			return site{}
		}
		target = all.byURI[uri.String()]
	}
	if target == nil || target.node == ref.File.Root {
		return site{}
	}
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if fragment != "" && fragment[0] != '/' {
		anchors := map[string]*tree.Node{}
		indexAnchors(target.node, anchors)
		return site{node: anchors[fragment], at: placeOf(ref.File.Name, []string{fragment})}
	}
	tokens := splitPointer(fragment)
	return site{node: r.walk(target.node, tokens), at: placeOf("", append([]string{"schemas", target.node.Key}, tokens...))}
}

// findDynamic resolves a "$dynamicRef" to a "$dynamicAnchor". Any other is a plain reference, and is not decided here.
func (r *resolver) findDynamic(ref *tree.Node, name string) (found site, decided bool) {
	if ref.Key != dynamicRef {
		return site{}, false
	}
	key := "$dynamicAnchor " + name
	node := r.anchor(ref.File, key)
	if _, declared := r.anchors[ref.File][key]; !declared {
		return site{}, false
	}
	if node == nil {
		r.warn(ref, "schema.unsupported", "several schemas have the $dynamicAnchor %q, so this value is left to the server; use $ref to have it typed", name)
		return site{}, true
	}
	if named := r.definition(node.Key); named.node == node {
		return named, true
	}
	return site{node: node, at: placeOf(ref.File.Name, []string{name})}, true
}

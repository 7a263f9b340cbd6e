package manifest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/evaluate"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A value is a part of a manifest, with the location that a finding about it
// names. Its node is nil if it is absent or null, which Tangram treats alike.
type value struct {
	*tree.Node
	path  string // Tangram's, such as "manifests/app.pkl#category"
	at    ir.Position
	whole bool // path is a file's, with no "#" yet
}

// withNode returns n under v's path. A missing n keeps v's position too.
func (v value) withNode(n *tree.Node) value {
	if n != nil {
		v.at = n.Position()
	}
	v.Node = n
	if n.Is(tree.Null) {
		v.Node = nil
	}
	return v
}

// child returns a member under v's own path, where Tangram reports on it.
func (v value) child(key string) value { return v.withNode(v.Get(key)) }

// withPath returns v with another path.
func (v value) withPath(path string) value {
	v.path = path
	return v
}

// get returns a member.
func (v value) get(key string) value {
	member := v.child(key)
	member.whole = false
	if v.whole {
		return member.withPath(v.path + "#" + key)
	}
	return member.withPath(v.path + "." + key)
}

// items yields the items of a list, and nothing for another kind.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		for i := 0; v.Is(tree.Array) && i < len(v.Items); i++ {
			if !yield(v.withNode(&v.Items[i]).withPath(v.path + "[" + strconv.Itoa(i) + "]")) {
				return
			}
		}
	}
}

// text returns a member that is a string, or "".
func (v value) text(key string) string {
	if member := v.Get(key); member.Is(tree.String) {
		return member.Text
	}
	return ""
}

// texts returns the items of a member that is a list of strings.
func (v value) texts(key string) []string {
	var texts []string
	for item := range v.Get(key).Elements() {
		texts = append(texts, item.Text)
	}
	return texts
}

func (v value) has(key string) bool { return v.child(key).Node != nil }

// blank reports whether a member is anything but a string with something in it.
func (v value) blank(key string) bool { return strings.TrimSpace(v.text(key)) == "" }

// empty reports whether v is what Tangram takes for an empty list: nothing,
// zero, false, or an empty string or collection.
func (v value) empty() bool {
	return v.Len() == 0 && (v.Str() == "" || !v.Is(tree.String) && (v.Text == "0" || v.Text == "false"))
}

// A set holds the names seen so far.
type set map[string]bool

// seenBefore adds a name, and reports whether it was there already.
func (s set) seenBefore(name string) bool {
	seen := s[name]
	s[name] = true
	return seen
}

// A shape returns the first way in which a value differs from what Tangram
// decodes. The schema's classes ensure most of it, but a manifest need not use them.
type shape func(value) error

func appShape() shape {
	return object(
		field("appType", oneOf("App", "Connector", "Agent")),
		field("supportedCloudProviders", optional(listOf(oneOf("Local", "AWS", "Azure", "GCP", "Scaleway", "Ovh")))),
		fields(isString, "manifestSpecVersion", "group", "name", "version"),
		fields(optional(isString), "description", "readme", "category", "license", "providerWebsite", "website"),
		field("tags", optional(listOf(isString))),
	)
}

func configShape() shape {
	return object(
		fields(isString, "name", "description"),
		field("required", isBoolean),
		fields(optional(isString), "default", "example"),
	)
}

func typeShape() shape {
	role := object(fields(isString, "name", "description"), field("permissions", listOf(isString)))
	version := object(
		field("version", isString),
		field("served", isBoolean),
		field("superTypeVersion", optional(isString)),
		field("actions", looseListOf(actionShape())),
		field("presetRoles", looseListOf(role)),
	)
	reference := object(field("app", object(fields(isString, "group", "name"))), field("name", isString))
	return object(
		fields(isString, "name", "activeVersion"),
		field("versions", looseListOf(version)),
		fields(optional(reference), "superType", "scopeType"),
		field("doc", optional(isString)),
		field("scopePrivilegePropagation", optional(mapOf(listOf(isString)))),
	)
}

func actionShape() shape {
	extractors := field("resourceName", optional(listOf(extractorShape)))
	mapping := object(
		field("operationId", isString),
		extractors,
		fields(optional(extractorShape), "resourceId", "newName"),
		fields(optional(isString), templateFields...),
	)
	return object(
		field("effect", optional(oneOf("Stateless", "Reversible", "Irreversible"))),
		field("name", isString),
		fields(optional(isString), "doc", "privilege"),
		fields(optional(isBoolean), "skipAudit", "skipAuth", "requiresConfirmation", "idempotent"),
		field("additionalPrivileges", looseListOf(object(fields(isString, "resourceType", "privilege"), extractors))),
		field("openApiMapping", optional(mapping)),
		field("openApiMappings", looseListOf(mapping)),
		field("presentation", optional(object(field("kind", isString)))),
	)
}

func extractorShape(v value) error {
	switch extractorType(v) {
	case "PathParam", "QueryParam":
		return object(field("name", isString))(v)
	case "BodyField", "ResponseField":
		return object(field("path", isString))(v)
	}
	return object(field("type", oneOf("PathParam", "QueryParam", "BodyField", "ResponseField")))(v)
}

func extractorType(v value) string {
	if !v.has("type") && v.Get("name") != nil {
		return "PathParam"
	}
	return v.text("type")
}

func isString(v value) error  { return expect(v, v.Is(tree.String), "a string") }
func isBoolean(v value) error { return expect(v, v.Is(tree.Bool), "true or false") }

func oneOf(texts ...string) shape {
	return func(v value) error {
		return expect(v, v.Is(tree.String) && slices.Contains(texts, v.Text), "one of "+strings.Join(texts, ", "))
	}
}

func optional(s shape) shape {
	return func(v value) error {
		if v.Node == nil {
			return nil
		}
		return s(v)
	}
}

func object(members ...shape) shape {
	return func(v value) error {
		err := expect(v, v.Is(tree.Object), "an object")
		for _, member := range members {
			err = cmp.Or(err, member(v))
		}
		return err
	}
}

func field(key string, s shape) shape { return fields(s, key) }

func fields(s shape, keys ...string) shape {
	return func(v value) (err error) {
		for _, key := range keys {
			err = cmp.Or(err, s(v.get(key)))
		}
		return err
	}
}

func listOf(s shape) shape {
	return func(v value) error {
		err := expect(v, v.Is(tree.Array), "a list")
		for item := range v.items() {
			err = cmp.Or(err, s(item))
		}
		return err
	}
}

// looseListOf admits an empty object too, which is how an empty Dynamic renders.
func looseListOf(s shape) shape {
	return func(v value) error {
		if v.empty() {
			return nil
		}
		return listOf(s)(v)
	}
}

func mapOf(s shape) shape {
	return func(v value) error {
		err := object()(v)
		for member := range v.Members() {
			err = cmp.Or(err, s(v.get(member.Key)))
		}
		return err
	}
}

func expect(v value, ok bool, want string) error {
	if ok {
		return nil
	}
	got := "missing"
	switch {
	case v.Is(tree.Object):
		got = "an object"
	case v.Is(tree.Array):
		got = "a list"
	case v.Node != nil:
		got = string(v.JSON())
	}
	name := v.path[strings.Index(v.path, "#")+1:]
	return &evaluate.Error{At: v.at, Message: fmt.Sprintf("%s is %s, but must be %s", name, got, want)}
}

// positionOf returns where an error arose, if it knows.
func positionOf(err error, otherwise ir.Position) ir.Position {
	if located, ok := errtype.As[*evaluate.Error](err); ok {
		return located.At
	}
	return otherwise
}

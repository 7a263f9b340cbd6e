package structure

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// otherKey checks a key that holder, an object of kind k, does not have.
func (c *Checker) otherKey(m, holder *tree.Node, k kind) {
	if s, ok := hoistedField(m, holder, k); ok {
		c.value(m, s)
		return
	}
	meant, s := misspelling(m, holder, k)
	switch {
	case isPath(m) || strings.HasPrefix(m.Key, "/") && m.Get("$ref") != nil:
		c.misplacedPath(m)
	case isEmpty(m):
	case meant != "" && affectsCalls(meant, s):
		c.fail(m, codeKey, "there is no key %q in %s; did you mean %q?", m.Key, k, meant)
	case belongsElsewhere(m, holder, k):
		c.misplaced(m, k)
	case k == schema && isProperty(m):
		c.fail(m, codeKey, "%q looks like a property, and is not under `properties`; check its indentation", m.Key)
	case k == components && isScheme(m):
		c.fail(m, codeKey, "%q looks like a security scheme, and is not under `securitySchemes`; check its indentation", m.Key)
	case (k == components || k == document) && isDefinition(m): // a reference may point anywhere
	case m.Get("responses").Len() > 0:
		c.fail(m, codeKey, "%q looks like an operation, and is no method of a path; correct it, or move it under additionalOperations", m.Key)
	case k == schema || k == information: // JSON Schema allows any keyword
	case meant != "":
		c.Report(ir.Warning, m, codeKey, "there is no key %q in %s, so it is ignored; did you mean %q?", m.Key, k, meant)
	default:
		c.Report(ir.Warning, m, codeKey, "there is no key %q in %s, so it is ignored; remove it, or start its name with x-", m.Key, k)
	}
}

// hoistedField returns the shape of a key that the loader reads although a level is left out above it.
func hoistedField(m, holder *tree.Node, k kind) (shape, bool) {
	if k == body && holder.Get("content") == nil && strings.Contains(m.Key, "/") && !isPath(m) {
		return one(mediaType), true
	}
	s, ok := grammar()[schema][m.Key]
	isSchema := holder.Get("schema") == nil && (holder.Get("type") != nil || holder.Get("properties") != nil)
	return s, ok && isSchema && (k == parameter || k == mediaType)
}

// misspelling returns the field that holder lacks and that m's key and value both resemble, if any.
func misspelling(m, holder *tree.Node, k kind) (string, shape) {
	known := grammar()[k]
	if key, _, _ := strings.Cut(m.Key, ":"); isNear(key, "$ref") && strings.Contains(m.Key+m.Text, "#/") {
		return "$ref", one(text)
	}
	for _, name := range known.names() {
		if isNear(m.Key, name) && holder.Get(name) == nil && (k != schema || fits(m, known[name])) {
			return name, known[name]
		}
	}
	return "", shape{}
}

// isNear reports whether key is name in other capitals, or with a typo.
func isNear(key, name string) bool {
	key, name = normalizeKey(key), normalizeKey(name)
	const shortest, long = 4, 10 // among shorter words, one letter makes another word
	if len(name) < shortest {
		return key == name
	}
	edits := 1
	if len(name) >= long {
		edits = 2
	}
	return withinEdits(key, name, edits)
}

func normalizeKey(key string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_$ \u00a0\u200b\ufeff", r) {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// withinEdits reports whether a becomes b by so many letters added, dropped, changed or swapped with the next.
func withinEdits(a, b string, edits int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || edits == 0 {
		return len(a)+len(b) <= edits
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b, edits-1) || withinEdits(a, b[1:], edits-1) || withinEdits(a[1:], b[1:], edits-1) ||
		swapped && withinEdits(a[2:], b[2:], edits-1)
}

// fits reports whether a value could be that of a field.
func fits(n *tree.Node, s shape) bool {
	switch {
	case s.container != tree.Null:
		return n.Kind == s.container
	case s.kind == flag:
		return n.Is(tree.Bool)
	case s.kind == number:
		return isNumber(n)
	case s.kind == schema:
		return n.Is(tree.Object) || n.Is(tree.Bool)
	}
	return true
}

// belongsElsewhere reports whether m is a field that matters in another kind of object.
func belongsElsewhere(m, holder *tree.Node, k kind) bool {
	switch k {
	case schema, discriminator, information: // where a plain value, such as a name, is more likely an annotation
		return m.Len() > 0 && owners(m.Key) != nil
	case parameter, mediaType:
		if holder.Get("schema").Get(m.Key) != nil {
			return false // it is said twice
		}
	}
	return owners(m.Key) != nil || m.Get("schema") != nil && strings.Contains(m.Key, "/") || isStatus(m.Key) && m.Is(tree.Object)
}

// isMisplacedField reports whether an entry among responses or media types, k, is a field of what is above or below them.
func isMisplacedField(n *tree.Node, k kind) bool {
	if owners(n.Key) == nil || isEmpty(n) {
		return false
	}
	onlyAnnotations := n.Is(tree.Object) && !slices.ContainsFunc(n.Items, func(m tree.Node) bool { return grammar()[k][m.Key].kind != annotation })
	return !onlyAnnotations
}

// isProperty reports whether a value is plainly one schema, and not a map of definitions.
func isProperty(n *tree.Node) bool {
	isList := func(key string) bool { return n.Get(key).Is(tree.Array) }
	return n.Get("type").Is(tree.String) || n.Get("$ref").Is(tree.String) || slices.ContainsFunc([]string{"allOf", "anyOf", "oneOf"}, isList)
}

func isScheme(n *tree.Node) bool {
	return slices.Contains([]string{"apiKey", "http", "oauth2", "openIdConnect"}, n.Get("type").Str())
}

func isDefinition(n *tree.Node) bool {
	return n.Get("type").Is(tree.String) || n.Get("in").Is(tree.String) || n.Get("properties").Len() > 0 || n.Get("content").Len() > 0
}

func isStatus(key string) bool { return len(key) == 3 && key[0] >= '1' && key[0] <= '5' }

// isPath reports whether a member is a path with an operation.
func isPath(n *tree.Node) bool {
	return strings.HasPrefix(n.Key, "/") && slices.ContainsFunc(n.Items, func(m tree.Node) bool { return IsMethod(m.Key) })
}

func (c *Checker) misplacedPath(n *tree.Node) {
	c.fail(n, codeKey, "the path %s is not directly under `paths`; line it up with the other paths", n.Key)
}

func (c *Checker) misplaced(n *tree.Node, in kind) {
	if kinds := owners(n.Key); kinds != nil {
		c.fail(n, codeKey, "`%s` means nothing in %s, and belongs in %s; check its indentation", n.Key, in, strings.Join(kinds, " or "))
	} else {
		c.fail(n, codeKey, "`%s` means nothing in %s; check its indentation, and that no key is missing above it", n.Key, in)
	}
}

const prefix = "x-tangram-"

// An extension is one of ours.
type extension struct {
	name      string
	readIn    []kind // nil if it may stand anywhere
	ofPackage bool   // only a Tangram package has it
}

var extensions = []extension{
	{name: "effect", readIn: []kind{operation, pathItem}},
	{name: "action", readIn: []kind{operation}},
	{name: "resource", readIn: []kind{operation}},
	{name: "pagination", readIn: []kind{operation, document}},
	{name: "polling", readIn: []kind{operation, document}},
	{name: "retry", readIn: []kind{operation, document}},
	{name: "idempotency-header", readIn: []kind{operation, document}},
	{name: "success", readIn: []kind{document}},
	{name: "webhooks", readIn: []kind{document}},
	{name: "secret", readIn: []kind{schema, parameter}},
	{name: "signer", readIn: []kind{scheme, document}},
	{name: "upstream", ofPackage: true},
	{name: "request-adapter", ofPackage: true},
	{name: "response-adapter", ofPackage: true},
	{name: "agent-view", ofPackage: true},
	{name: "search"}, // the platform's search across apps, which changes no call
	{name: "swagger-paths"},
}

// extension reports whether m is an extension, and checks it if it is or resembles one of ours,
// since each of those was meant to change a call.
func (c *Checker) extension(m *tree.Node, in kind) bool {
	i := slices.IndexFunc(extensions, func(e extension) bool { return strings.HasPrefix(m.Key, prefix) && m.Key[len(prefix):] == e.name })
	if i >= 0 {
		c.ownExtension(m, extensions[i], in)
		return true
	}
	if meant := nearestExtension(m.Key); meant != "" {
		c.fail(m, codeExtension, "there is no extension %s; did you mean %s?", m.Key, meant)
		return true
	}
	if strings.HasPrefix(m.Key, prefix) {
		c.Report(ir.Warning, m, codeExtension, "%s is unknown, and is ignored; remove it, or update tangram-gen", m.Key)
	}
	return strings.HasPrefix(m.Key, "x-") || strings.HasPrefix(m.Key, "X-")
}

// mayBeExtension is a quick test that most keys fail.
func mayBeExtension(key string) bool {
	return strings.HasPrefix(key, "x-") || strings.HasPrefix(key, "X-") || mayMisspellExtension(key)
}

func mayMisspellExtension(key string) bool {
	const shortest, mostEdits = len("tangramretry"), 2
	if len(key) < shortest || !strings.ContainsAny(key[:len("x-ta")], "Tt") {
		return false
	}
	missing, lower := 0, strings.ToLower(key)
	for _, letter := range "xtangrm" { // each that is missing takes an edit
		if !strings.ContainsRune(lower, letter) {
			missing++
		}
	}
	return missing <= mostEdits
}

func nearestExtension(key string) string {
	if !mayMisspellExtension(key) {
		return ""
	}
	for _, e := range extensions {
		if isNear(key, prefix+e.name) {
			return prefix + e.name
		}
	}
	return ""
}

func (c *Checker) ownExtension(m *tree.Node, e extension, in kind) {
	switch {
	case e.ofPackage && !c.InPackage:
		c.Report(ir.Warning, m, codeExtension, "%s is ignored outside a Tangram package; give the package as the source", m.Key)
	case e.readIn != nil && !slices.Contains(e.readIn, in):
		var places []string
		for _, k := range e.readIn {
			places = append(places, string(k))
		}
		c.fail(m, codeExtension, "%s means nothing in %s; move it to %s", m.Key, in, strings.Join(places, " or "))
	case e.name == "secret":
		c.single(m, flag)
	default:
		c.repeated(m)
	}
}

// Misspells reports whether word is name with one letter wrong. A longer word, such as a plural, is not.
func Misspells(word, name string) bool {
	return !strings.HasPrefix(word, name) && withinEdits(word, name, 1)
}

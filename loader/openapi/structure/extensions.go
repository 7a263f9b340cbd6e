package structure

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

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
	{name: "retry", readIn: []kind{operation, document}},
	{name: "idempotency-header", readIn: []kind{operation, document}},
	{name: "success", readIn: []kind{document}},
	{name: "webhooks", readIn: []kind{document}},
	{name: "secret", readIn: []kind{schema, parameter}},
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

func nearestExtension(key string) string {
	const shortest = len("tangramretry")
	if len(key) < shortest || !strings.ContainsAny(key[:len("x-ta")], "Tt") {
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

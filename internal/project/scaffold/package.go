package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	schemaPackage  = "pkg.pkl-lang.org/github.com/tangram-data/tangram-app-manifest/tangram-app-manifest"
	schemaChecksum = "d859c48701b8694f3262332aab8edb35620651b18e7c983789c8e0703d7dbbc6" // of version 1.0.0
)

const projectText = `amends "pkl:Project"

dependencies {
  ["tangram-app-manifest"] {
    uri = "package://` + schemaPackage + `@1.0.0"
  }
}
`

const lockText = `{
  "schemaVersion": 1,
  "resolvedDependencies": {
    "package://` + schemaPackage + `@1": {
      "type": "remote",
      "uri": "projectpackage://` + schemaPackage + `@1.0.0",
      "checksums": {
        "sha256": "` + schemaChecksum + `"
      }
    }
  }
}
`

const appText = `import "@tangram-app-manifest/manifest.pkl"

manifestSpecVersion = manifest.MANIFEST_SPEC_VERSION
appType = manifest.APP_TYPE

group = %s
name = %s
version = %s

description = %s
category = "Other"
`

const specText = `import "@tangram-app-manifest/api.pkl"

apiSpecFile = "open_api.json"

backend = new api.ServiceBackend {
  serviceName = %s
  port = %d
}
`

const typeText = `
  new resources.ResourceTypeDefinition {
    name = %s
    doc = %s
    activeVersion = "v1"
    versions = List(
      new resources.ResourceTypeVersion {
        version = "v1"
        served = true
        actions = List(%s
        )
      }
    )
  }`

const actionText = `
          new resources.Action {
            name = %s
            doc = %s
            privilege = %s
            effect = %s
            idempotent = %t
            requiresConfirmation = %t
            openApiMapping { operationId = %s }
          }`

// Package returns the files, by path under manifests/, of an App that has the
// actions of g. It changes document, the tree that g was lowered from.
func Package(g *ir.Graph, document *tree.File, group string) (map[string][]byte, error) {
	if len(g.Actions) == 0 {
		return nil, errors.New("the document has no operations to make actions of; add some")
	}
	ids, err := prepare(g, document.Root)
	if err != nil {
		return nil, err
	}
	description := cmp.Or(firstLine(g.Package.Description), firstLine(g.Package.Title), g.Name)
	return map[string][]byte{
		"PklProject":           []byte(projectText),
		"PklProject.deps.json": []byte(lockText),
		"app.pkl":              fmt.Appendf(nil, appText, quote(group), quote(g.Name), quote(cmp.Or(firstLine(g.Package.Version), "0")), quote(description)),
		"api/spec.pkl":         fmt.Appendf(nil, specText, quote(serviceName(g.Name)), port(g)),
		"api/resources.pkl":    resources(g, ids),
		"api/open_api.json":    indented(document.Root),
	}, nil
}

func resources(g *ir.Graph, ids map[*ir.Action]string) []byte {
	actions := map[string][]string{}
	for _, a := range g.Actions {
		doc := cmp.Or(firstLine(a.Summary), firstLine(a.Description), a.Bindings[0].Route())
		actions[a.Resource] = append(actions[a.Resource], fmt.Sprintf(actionText,
			quote(a.Name), quote(doc), quote(privilege(a)), quote(string(a.Effect)), a.Idempotent, a.RequiresConfirmation, quote(ids[a])))
	}
	var types []string
	for _, r := range g.Resources {
		types = append(types, fmt.Sprintf(typeText, quote(r.Name), quote(cmp.Or(firstLine(r.Description), r.Name)), strings.Join(actions[r.Name], ",")))
	}
	return fmt.Appendf(nil, "import \"@tangram-app-manifest/resources.pkl\"\n\n"+
		"// Effects and privileges were derived from the document. Review them before you publish.\n"+
		"types: List<resources.ResourceTypeDefinition> = List(%s\n)\n", strings.Join(types, ","))
}

func privilege(a *ir.Action) string {
	switch {
	case a.Effect == ir.Stateless:
		return "Read"
	case a.Bindings[0].Method == http.MethodDelete:
		return "Delete"
	case strings.HasPrefix(a.Name, "Create"):
		return "Create"
	}
	return "Write"
}

// serviceName makes a DNS label of a graph's name.
func serviceName(name string) string {
	if !unicode.IsLetter(rune(name[0])) {
		name = "api-" + name
	}
	return strings.TrimRight(name[:min(len(name), 63)], "-")
}

func port(g *ir.Graph) uint64 {
	for _, server := range g.Servers {
		if u, err := url.Parse(server.URL); err == nil {
			if n, err := strconv.ParseUint(u.Port(), 10, 16); err == nil && n > 0 {
				return n
			}
		}
	}
	return 8080
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSpace(line)
}

// quote returns a Pkl string literal. Escaping backslashes also disarms interpolation.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case !unicode.IsPrint(r):
			fmt.Fprintf(&b, `\u{%x}`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

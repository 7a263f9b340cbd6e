package manifest

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/format1"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// compile lowers a package that has passed its checks.
func (l *loader) compile() *Package {
	digest, err := ir.Digest(l.fsys, "manifests", "libs")
	if err != nil {
		l.fail(l.file("manifests/"), "package.digest", "the package has no digest: %v", err)
		return nil
	}
	p := &Package{Files: l.fsys, Settings: decodeConfig(l.settings), Secrets: decodeConfig(l.secrets)}
	if l.root != nil {
		p.Dir, p.Files = l.prefix, os.DirFS(l.prefix)
	}
	p.format1 = format1.Source{
		Package: ir.Package{ID: l.id(), Version: l.app.text("version"), Digest: digest, Description: l.app.text("description")},
		Provenance: ir.Provenance{
			Origin:              ir.FromManifest,
			ManifestSpecVersion: l.app.text("manifestSpecVersion"),
			Authority:           "development",
			DevelopmentOnly:     l.hasLocalDependency(),
		},
		Requirements: l.requirements(),
		UI:           l.rootComponent(),
		DocumentName: l.name(l.document.path),
		Document:     l.document.data,
	}
	for a := range l.actions() {
		if a.callable() {
			p.format1.Actions = append(p.format1.Actions, a.lower(l.id()))
		}
	}
	p.Graph = l.graph(p.format1)
	if l.connector != nil {
		l.connector.attach(p.Graph, l.api.text("endpoint"))
	}
	return p
}

var backends = map[string]string{"App": "service", "Connector": "connector", "Agent": "agent"}

func (l *loader) requirements() ir.Requirements {
	r := ir.Requirements{Backend: backends[l.appType()], Settings: requirementsIn(l.settings), Secrets: requirementsIn(l.secrets)}
	// Tangram names the file, not the claims in it.
	if claims := "deployment/dependencies.pkl"; l.isFile("manifests/" + claims) {
		r.InfrastructureClaims = []ir.Requirement{{Name: claims, Required: true}}
	}
	return r
}

func requirementsIn(list value) []ir.Requirement {
	var all []ir.Requirement
	for f := range list.items() {
		all = append(all, ir.Requirement{Name: f.text("name"), Required: f.Get("required").True()})
	}
	return all
}

// rootComponent describes the UI by its root component, or else its first.
func (l *loader) rootComponent() *tree.Node {
	ui := &tree.Node{Kind: tree.Object}
	deployment := l.ui.Get("deployment")
	root := deployment.Get("rootComponent")
	for _, member := range []*tree.Node{deployment.Get("mode"), root} {
		if member.Is(tree.String) {
			ui.Items = append(ui.Items, *member)
		}
	}
	component := l.component(func(name string) bool { return !root.Is(tree.String) || name == root.Text })
	for _, key := range []string{"name", "kind", "description", "entry", "surfaces", "spec"} {
		if member := component.Get(key); member != nil {
			ui.Items = append(ui.Items, *member)
		}
	}
	if ui.Len() == 0 {
		return nil
	}
	return ui
}

// lower returns all of an action but its bindings, which each format makes by its own rules.
func (a action) lower(packageID string) format1.Action {
	resource, name := a.resource.text("name"), a.text("name")
	out := format1.Action{Action: ir.Action{
		ID:                   ir.ActionID(packageID, resource, name),
		Resource:             resource,
		Name:                 name,
		Description:          a.text("doc"),
		Effect:               ir.Effect(a.text("effect")),
		Idempotent:           a.Get("idempotent").True(),
		RequiresConfirmation: a.requiresConfirmation(),
		Privileges:           []string{resource + ":" + cmp.Or(a.privilege(), "Write")},
	}}
	for extra := range a.get("additionalPrivileges").items() {
		if p := extra.text("resourceType") + ":" + extra.text("privilege"); !slices.Contains(out.Privileges, p) {
			out.Privileges = append(out.Privileges, p)
		}
	}
	for _, m := range a.mappings() {
		out.OperationIDs = append(out.OperationIDs, m.text("operationId"))
	}
	return out
}

func (a action) requiresConfirmation() bool {
	effect := ir.Effect(a.text("effect"))
	if effect != ir.Irreversible && a.has("requiresConfirmation") {
		return a.Get("requiresConfirmation").True()
	}
	return effect != ir.Stateless || slices.Contains([]string{"Write", "Create", "Delete", "Admin", "Execute"}, a.privilege())
}

func (l *loader) graph(s format1.Source) *ir.Graph {
	g := &ir.Graph{
		Name: graphName(s.Package.ID), Package: s.Package, Provenance: s.Provenance,
		Requirements: s.Requirements, UI: s.UI.JSON(), Actions: []*ir.Action{},
	}
	if l.document.file == nil {
		return g
	}
	l.findings = append(l.findings, l.document.warnings...)
	doc := openapi.Open(l.document.file, openapi.Options{FS: l.fsys, Path: l.document.path, Origin: ir.FromManifest, KeepSamples: l.keepSamples})
	operations := map[string]*openapi.Operation{}
	for _, op := range slices.Backward(doc.Operations()) {
		operations[op.ID] = op
	}
	for _, a := range s.Actions {
		g.Actions = append(g.Actions, l.bind(doc, operations, a))
	}
	for t := range l.types.items() {
		if slices.ContainsFunc(g.Actions, func(a *ir.Action) bool { return a.Resource == t.text("name") }) {
			g.Resources = append(g.Resources, ir.Resource{Name: t.text("name"), Description: t.text("doc")})
		}
	}
	l.findings = append(l.findings, doc.Finish(g)...)
	for t := range g.Targets() {
		l.adapt(g, t.Binding, operations[t.Binding.OperationID].Node)
	}
	return g
}

func (l *loader) bind(doc *openapi.Document, operations map[string]*openapi.Operation, a format1.Action) *ir.Action {
	action := &a.Action
	action.Summary = summary(action.Description)
	bound := set{}
	for _, id := range a.OperationIDs {
		if op := operations[strings.TrimSpace(id)]; op == nil {
			at := l.file(l.document.path).withNode(l.document.operations[id].node)
			l.fail(at, "openapi.mapping_missing", "%s is mapped to %q, which is not an operation that can be called", action.Ref(), id)
		} else if !bound.seenBefore(id) {
			action.Bindings = append(action.Bindings, doc.Bind(op, action))
		}
	}
	return action
}

func graphName(packageID string) string {
	_, name, _ := strings.Cut(packageID, "/")
	return cmp.Or(strings.ToLower(strings.Join(words.Split(name), "-")), "app")
}

// summary returns the first sentence of a doc, on one line.
func summary(doc string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(doc), "\n\n")
	line := strings.Join(strings.Fields(paragraph), " ")
	if end := sentenceEnd().FindStringIndex(line); end != nil {
		return line[:strings.Index(line[end[0]:], " ")+end[0]]
	}
	return line
}

var sentenceEnd = pattern(`[^ .]{2}[.!?] \p{Lu}`)

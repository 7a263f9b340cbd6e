package manifest

import (
	"encoding/hex"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/evaluate"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// removedFiles belong to older layouts.
var removedFiles = []struct{ path, remedy string }{
	{"manifests/platform", "describe the app in deployment/ and ui/spec.pkl"},
	{"manifests/deployment/spec.pkl", "use deployment/components.pkl or deployment/helm_charts.pkl"},
	{"manifests/ui/components.pkl", "move its components to ui/spec.pkl, with paths relative to ui/"},
	{"manifests/deployment/infra_resources.pkl", "move its claims to deployment/dependencies.pkl"},
	{"manifests/integrations/implemented_integrations.pkl", "give each integration a file in integrations/"},
	{"manifests/api/resource_types.pkl", "rename it to api/resources.pkl"},
}

var requiredFiles = []struct{ path, remedy string }{
	{appFile, "declare the package's group, name, version and appType in it"},
	{projectFile, "declare the dependency on tangram-app-manifest in it"},
	{lockFile, relock},
	{resourcesFile, "declare the resource types in it, or write `types = List()`"},
}

// checkLayout reports whether there is enough of a package to evaluate.
func (l *loader) checkLayout() bool {
	if !l.isDir("manifests") {
		l.fail(value{path: "manifests/", at: ir.Position{File: l.prefix}}, "layout.manifests",
			"there is no manifests/ folder here; name a Tangram package, or an OpenAPI document's own file")
		return false
	}
	for _, f := range removedFiles {
		if l.exists(f.path) {
			l.fail(l.file(f.path), "layout.removed", "Tangram no longer reads this; %s", f.remedy)
		}
	}
	complete := true
	for _, f := range requiredFiles {
		if !l.isFile(f.path) {
			complete = false
			l.fail(l.file(f.path), "layout.required_file", "the file is missing; %s", f.remedy)
		}
	}
	if !complete || !l.readLock() {
		return false
	}
	l.checkLock()
	l.report(ir.OK, l.file("manifests/"), "layout.valid", "the required files are present")
	return true
}

const relock = "run `pkl project resolve` in manifests/"

func (l *loader) readLock() bool {
	location := l.file(lockFile)
	data, err := evaluate.ReadFile(l.fsys, lockFile)
	if err != nil {
		l.fail(location, "layout.pkl_lock", "the lock cannot be read: %v", err)
		return false
	}
	file, findings := tree.ParseJSON(location.at.File, data)
	if file == nil {
		location.at = findings[0].Position
		l.fail(location, "layout.pkl_lock", "the lock is not JSON (%s); %s", findings[0].Message, relock)
		return false
	}
	l.lock = l.module(lockFile, "", file.Root)
	if !l.lock.Is(tree.Object) {
		l.fail(l.lock, "layout.pkl_lock", "the lock is not a JSON object; %s", relock)
		return false
	}
	return true
}

func (l *loader) checkLock() {
	const key = "resolvedDependencies"
	resolved := l.lock.get(key)
	if l.lock.Get(key) != nil && !resolved.Is(tree.Object) {
		l.fail(l.lock.child(key), "layout.pkl_lock_dependencies", "%s is not an object; %s", key, relock)
	}
	for member := range resolved.Members() {
		l.checkDependency(resolved.get(member.Key))
	}
}

func (l *loader) checkDependency(d value) {
	switch kind := d.text("type"); {
	case !d.Is(tree.Object):
		l.fail(d, "layout.pkl_lock_dependency", "the dependency is not an object; %s", relock)
	case kind == "remote":
		if !strings.HasPrefix(d.text("uri"), "projectpackage://") {
			l.fail(d.child("uri"), "layout.pkl_lock_remote_uri", "the uri does not start with projectpackage://; %s", relock)
		}
		checksums := d.child("checksums")
		if sum, err := hex.DecodeString(checksums.text("sha256")); err != nil || len(sum) != 32 {
			l.fail(checksums.child("sha256"), "layout.pkl_lock_remote_checksum", "checksums.sha256 is not 64 hex digits; %s", relock)
		}
	case kind != "local":
		l.fail(d.child("type"), "layout.pkl_lock_dependency_type", `the type is neither "remote" nor "local"; %s`, relock)
	case !d.Get("path").Is(tree.String):
		l.fail(d.child("path"), "layout.pkl_lock_local_path", "the local dependency has no path; %s", relock)
	default:
		l.warn(d, "layout.pkl_lock_local_development",
			"a local dependency makes the graph development-only; depend on a released package before publishing")
	}
}

func (l *loader) hasLocalDependency() bool {
	return slices.ContainsFunc(slices.Collect(l.lock.Get("resolvedDependencies").Members()), func(d *tree.Node) bool {
		return d.Get("type").Str() == "local"
	})
}

// escapes reports whether a path from a manifest or an archive could leave its folder.
func escapes(name string) bool {
	return path.IsAbs(name) || slices.Contains(strings.Split(name, "/"), "..")
}

func (l *loader) checkApp() {
	if version := l.app.text("manifestSpecVersion"); version != "v1" {
		l.warn(l.app.get("manifestSpecVersion"), "application.spec_version", `manifestSpecVersion is %q; only "v1" is known`, version)
	}
	identity := []string{"group", "name", "version"}
	if i := slices.IndexFunc(identity, l.app.blank); i >= 0 {
		l.fail(l.app.child(identity[i]), "application.identity", "%s is blank; a package needs a group, a name and a version", identity[i])
	}
	if l.app.blank("description") {
		l.warn(l.app.get("description"), "application.description", "the package has no description; add one for agents and catalogs")
	}
	if l.app.blank("category") {
		l.warn(l.app.get("category"), "application.category", "the package has no category; add one for catalogs")
	}
}

func (l *loader) checkConfig(list value) {
	names := set{}
	for f := range list.items() {
		name := f.text("name")
		if f.blank("name") {
			l.fail(f.child("name"), "config.name", "the field's name is blank; give it one")
		}
		if names.seenBefore(name) {
			l.fail(f.child("name"), "config.duplicate", "the field %q is declared twice; remove or rename one", name)
		}
		if f.blank("description") {
			l.fail(f.child("description"), "config.description", "the field %q has a blank description; say what it is for", name)
		}
	}
}

// checkAppType checks what only some types of package may or must have.
func (l *loader) checkAppType() {
	if l.appType() != "Agent" && l.exists(agentFile) {
		l.fail(l.file(agentFile).withNode(l.agent.Node), "agent.spec_unexpected", `only an Agent has this file; remove it, or set appType to "Agent"`)
	}
	switch l.appType() {
	case "Agent":
		l.checkAgent()
		for _, path := range l.deployed(l.exists, "components.pkl", "helm_charts.pkl", "helm_chart_values.pkl", "source") {
			l.fail(l.file(path), "agent.deployment_forbidden", "an Agent deploys only dependencies and migrations; remove this")
		}
	case "Connector":
		children, _ := fs.ReadDir(l.fsys, "manifests/deployment")
		for _, child := range children {
			l.fail(l.file("manifests/deployment/"+child.Name()), "connector.deployment_forbidden", "a Connector deploys nothing; remove this")
		}
		l.checkConnector()
	default:
		if paths := l.deployed(l.isFile, "components.pkl", "dependencies.pkl", "helm_charts.pkl", "helm_chart_values.pkl"); paths != nil {
			l.warn(l.file("manifests/deployment/"), "deployment.not_validated",
				"only Tangram's platform checks %s; validate there before publishing", strings.Join(paths, ", "))
		}
	}
	if modules, _ := fs.Glob(l.fsys, "manifests/integrations/*.pkl"); modules != nil {
		l.warn(l.file("manifests/integrations/"), "integrations.not_validated",
			"only Tangram's platform checks integrations; validate there before publishing")
	}
}

// deployed returns the paths of those files of deployment/ that are present.
func (l *loader) deployed(present func(string) bool, names ...string) []string {
	var paths []string
	for _, name := range names {
		if path := "manifests/deployment/" + name; present(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

const (
	mapToOperation = "openApiMapping, with an operation that does the work"
	declareActions = "actions that are mapped to operations"
)

// oldSpellings pairs what an error says of an earlier schema with what replaced it.
var oldSpellings = []struct{ marker, old, current string }{
	{"core.pkl", "core.pkl", "@tangram-app-manifest/manifest.pkl, resources.pkl, connector.pkl, integration.pkl or ui.pkl"},
	{"resource-types.pkl", "resource-types.pkl", "@tangram-app-manifest/resources.pkl"},
	{"app-package.pkl", "app-package.pkl", "app.pkl and api/resources.pkl"},
	{`"NativeApp"`, "NativeApp", `"App"`},
	{`"PlatformApp"`, "PlatformApp", `"App"`},
	{`"ConnectorApp"`, "ConnectorApp", `"Connector"`},
	{"`NATIVE_APP_TYPE`", "NATIVE_APP_TYPE", "APP_TYPE"},
	{"`CONNECTOR_APP_TYPE`", "CONNECTOR_APP_TYPE", "CONNECTOR_TYPE"},
	{"`AGENT_APP_TYPE`", "AGENT_APP_TYPE", "AGENT_TYPE"},
	{"`Template`", "Template", "connector.HeaderTemplate"},
	{"type `ResourceType`", "manifest.ResourceType", "resources.ResourceType"},
	{"`index`", "index", `an index inside path, as in "names[0]"`},
	{"`surface`", "surface", "presentation"},
	{"`ActionSurface`", "ActionSurface", "presentation, with a CardPresentation or the like"},
	{"`sqlMapping`", "sqlMapping", mapToOperation},
	{"`handlerMapping`", "handlerMapping", mapToOperation},
	{"`SqlActionParam`", "SqlActionParam", mapToOperation},
	{"`sqlTable`", "sqlTable", declareActions},
	{"`instanceKey`", "instanceKey", "resourceId in each action's mapping"},
	{"`includeCrud`", "includeCrud", declareActions},
	{"`ActionBinding`", "ui.ActionBinding", "window.tangram.performAction in the component"},
}

// replacementFor returns a remark on the old spelling that caused an error, or "".
func replacementFor(message string) string {
	for _, s := range oldSpellings {
		if strings.Contains(message, s.marker) {
			return " (" + s.old + " is from an older schema; use " + s.current + ")"
		}
	}
	return ""
}

// checkOldFields warns of old fields in an untyped manifest, which Tangram ignores.
func (l *loader) checkOldFields() {
	for t := range l.types.items() {
		l.warnOldFields(t, "sqlTable", "instanceKey", "includeCrud")
	}
	for a := range l.actions() {
		l.warnOldFields(a.value, "surface", "sqlMapping", "handlerMapping")
		for _, m := range a.mappings() {
			for _, e := range extractors(m) {
				l.warnOldFields(e, "index")
			}
		}
	}
	for c := range l.ui.get("components").items() {
		bindings := c.get("spec").get("bindings")
		for b := range bindings.Members() {
			if b.Get("type").Str() == "action" {
				l.warnOldSpelling(bindings.get(b.Key), "ui.ActionBinding")
			}
		}
	}
}

func (l *loader) warnOldFields(v value, keys ...string) {
	for _, key := range keys {
		if v.has(key) {
			l.warnOldSpelling(v.child(key), key)
		}
	}
}

func (l *loader) warnOldSpelling(v value, old string) {
	for _, s := range oldSpellings {
		if s.old == old {
			l.warn(v, "manifest.old_spelling", "%s is from an older schema, and is ignored; use %s", old, s.current)
		}
	}
}

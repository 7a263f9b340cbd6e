package manifest

import (
	"encoding/hex"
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
	{lockFile, "run `pkl project resolve` in manifests/"},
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
	place := l.file(lockFile)
	data, err := evaluate.ReadFile(l.fsys, lockFile)
	if err != nil {
		l.fail(place, "layout.pkl_lock", "the lock cannot be read: %v", err)
		return false
	}
	file, findings := tree.ParseJSON(place.at.File, data)
	if file == nil {
		place.at = findings[0].Position
		l.fail(place, "layout.pkl_lock", "the lock is not JSON (%s); %s", findings[0].Message, relock)
		return false
	}
	if l.lock = l.module(lockFile, "", file.Root); !l.lock.Is(tree.Object) {
		l.fail(l.lock, "layout.pkl_lock", "the lock is not a JSON object; %s", relock)
		return false
	}
	return true
}

func (l *loader) checkLock() {
	const key = "resolvedDependencies"
	resolved := l.lock.get(key)
	if l.lock.Get(key) != nil && !resolved.Is(tree.Object) {
		l.fail(l.lock.about(key), "layout.pkl_lock_dependencies", "%s is not an object; %s", key, relock)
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
			l.fail(d.about("uri"), "layout.pkl_lock_remote_uri", "the uri does not start with projectpackage://; %s", relock)
		}
		checksums := d.about("checksums")
		if sum, err := hex.DecodeString(checksums.text("sha256")); err != nil || len(sum) != 32 {
			l.fail(checksums.about("sha256"), "layout.pkl_lock_remote_checksum", "checksums.sha256 is not 64 hex digits; %s", relock)
		}
	case kind != "local":
		l.fail(d.about("type"), "layout.pkl_lock_dependency_type", `the type is neither "remote" nor "local"; %s`, relock)
	case !d.Get("path").Is(tree.String):
		l.fail(d.about("path"), "layout.pkl_lock_local_path", "the local dependency has no path; %s", relock)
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

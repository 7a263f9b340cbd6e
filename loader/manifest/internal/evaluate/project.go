package evaluate

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"github.com/apple/pkl-go/pkl"

	"github.com/tangram-gen/tangram-gen/loader/manifest/schema"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A dependency is an entry of a project file.
type dependency struct {
	URI          string
	ProjectFile  string // of a local one
	Dependencies map[string]dependency
}

// projectDriver reads the dependencies alone: a project's evaluator settings
// could widen the sandbox, so they are never evaluated.
const projectDriver = `
import "pkl:Project"
local function describe(project: Project) = project.dependencies.toMap().mapValues((_, it) ->
  if (it is Project) Map("uri", it.package.uri, "projectFile", it.projectFileUri, "dependencies", describe(it))
  else Map("uri", it.uri))
result = new JsonRenderer {}.renderValue(describe(import("` + packageURI + projectFile + `")))`

func (r *run) readProject(ctx context.Context) (declared map[string]dependency, err error) {
	var text string
	if err := r.process.evaluate(ctx, projectDriver, &text, r.files.options); err != nil {
		return nil, err
	}
	return declared, json.Unmarshal([]byte(text), &declared)
}

func (r *run) inProject(dependencies *pkl.ProjectDependencies) func(*pkl.EvaluatorOptions) {
	return func(o *pkl.EvaluatorOptions) {
		o.ProjectBaseURI = packageURI + path.Dir(projectFile)
		o.DeclaredProjectDependencies = dependencies
		o.CacheDir = string(r.cache)
	}
}

// resolve decides where the schema comes from. If the pinned one is not in the
// cache, it turns that dependency into a local one on ours, and returns its
// entry in the lock.
func (r *run) resolve(declared map[string]dependency) (*pkl.ProjectDependencies, *tree.Node, error) {
	var builtIn *tree.Node
	resolved := map[string]any{}
	for entry := range r.Lock.Get("resolvedDependencies").Members() {
		resolved[entry.Key] = entry.JSON()
		if pin, ok := pinOf(entry); ok && isSchema(pin.uri) && !r.cache.holds(pin) {
			builtIn = entry
			resolved[entry.Key] = map[string]string{"type": "local", "uri": entry.Get("uri").Str(), "path": "../../schema"}
		}
	}
	if builtIn != nil {
		lock, err := json.Marshal(map[string]any{"schemaVersion": 1, "resolvedDependencies": resolved})
		if err != nil {
			return nil, nil, fmt.Errorf("rewriting the lock: %w", err)
		}
		r.files.replaceLock(lock)
	}
	return toPkl(declared, builtIn != nil), builtIn, nil
}

func isSchema(uri string) bool { return strings.HasPrefix(path.Base(uri), schema.Name+"@") }

func toPkl(declared map[string]dependency, builtIn bool) *pkl.ProjectDependencies {
	out := &pkl.ProjectDependencies{
		LocalDependencies:  map[string]*pkl.ProjectLocalDependency{},
		RemoteDependencies: map[string]*pkl.ProjectRemoteDependency{},
	}
	for alias, d := range declared {
		if d.ProjectFile == "" && builtIn && isSchema(d.URI) {
			d.ProjectFile = schemaURI + "PklProject"
		}
		if d.ProjectFile == "" {
			out.RemoteDependencies[alias] = &pkl.ProjectRemoteDependency{PackageUri: d.URI}
			continue
		}
		out.LocalDependencies[alias] = &pkl.ProjectLocalDependency{
			PackageUri: d.URI, ProjectFileUri: d.ProjectFile, Dependencies: toPkl(d.Dependencies, builtIn),
		}
	}
	return out
}

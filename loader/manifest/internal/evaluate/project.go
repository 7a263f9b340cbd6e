package evaluate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apple/pkl-go/pkl"

	"github.com/tangram-gen/tangram-gen/ir"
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

func readProject(ctx context.Context, p *process) (map[string]dependency, error) {
	var text string
	if err := p.evaluate(ctx, projectDriver, &text); err != nil {
		return nil, err
	}
	var declared map[string]dependency
	if err := json.Unmarshal([]byte(text), &declared); err != nil {
		return nil, err
	}
	return declared, checkURIs(declared)
}

// packageURIPattern matches what Pkl is sure to parse. Anything else could crash it.
var packageURIPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^package://[\w.-]+(?::\d{1,5})?(?:/[\w.~+-]+)*/([\w.~+-]+)@\d{1,9}\.\d{1,9}\.\d{1,9}(?:-[\w.-]+)?(?:\+[\w.-]+)?$`)
})

func checkURIs(declared map[string]dependency) error {
	for _, alias := range slices.Sorted(maps.Keys(declared)) {
		if uri := declared[alias].URI; !packageURIPattern().MatchString(uri) {
			return fmt.Errorf("PklProject depends on %q; write that as package://host/name@1.2.3", uri)
		}
		if err := checkURIs(declared[alias].Dependencies); err != nil {
			return err
		}
	}
	return nil
}

// impliedBy returns what a project declares if it calls each locked package by its name.
func impliedBy(lock *tree.Node) map[string]dependency {
	implied := map[string]dependency{}
	for entry := range lock.Get("resolvedDependencies").Members() {
		d := dependency{URI: strings.TrimPrefix(entry.Get("uri").Str(), "project")}
		if dir := entry.Get("path").Str(); dir != "" {
			d.ProjectFile = scheme + ":" + (&url.URL{Path: path.Join("/package/manifests", dir, "PklProject")}).EscapedPath()
		}
		if match := packageURIPattern().FindStringSubmatch(d.URI); match != nil {
			implied[match[1]] = d
		}
	}
	return implied
}

func sameDependencies(a, b map[string]dependency) bool {
	return maps.EqualFunc(a, b, func(a, b dependency) bool {
		return a.URI == b.URI && a.ProjectFile == b.ProjectFile && sameDependencies(a.Dependencies, b.Dependencies)
	})
}

func (r *run) inProject(dependencies map[string]dependency) func(*pkl.EvaluatorOptions) {
	return func(o *pkl.EvaluatorOptions) {
		o.ProjectBaseURI = packageURI + path.Dir(projectFile)
		o.DeclaredProjectDependencies = toPkl(dependencies, r.builtIn != nil)
		o.CacheDir = string(r.cache)
	}
}

// lock returns the lock that Pkl is to see. If the pinned schema is not in the
// cache, its entry is returned too, and replaced by a local dependency on ours.
func (r *run) lock() (lock []byte, builtIn *tree.Node) {
	var entries []string
	for entry := range r.Lock.Get("resolvedDependencies").Members() {
		text := entry.JSON()
		if pin, ok := pinOf(entry); ok && isSchema(pin.uri) && !r.cache.has(pin) {
			builtIn, text = entry, `{"type": "local", "path": "../../schema", "uri": `+ir.ValueOf(entry.Get("uri").Str())+`}`
		}
		entries = append(entries, string(ir.ValueOf(entry.Key)+": "+text))
	}
	return fmt.Appendf(nil, `{"schemaVersion": %s, "resolvedDependencies": {%s}}`,
		cmp.Or(r.Lock.Get("schemaVersion").JSON(), "null"), strings.Join(entries, ", ")), builtIn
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

const fetchTimeout = 2 * time.Minute

// A pin is a remote dependency in the lock.
type pin struct {
	uri      string // without its scheme
	checksum string // of the package's metadata
}

func pinOf(entry *tree.Node) (pin, bool) {
	uri := strings.TrimPrefix(entry.Get("uri").Str(), "projectpackage://")
	return pin{uri, strings.ToLower(entry.Get("checksums").Get("sha256").Str())}, entry.Get("type").Str() == "remote"
}

// A cache is the folder where Pkl keeps packages. It is empty for a user without a home.
type cache string

func cacheAt(dir string) cache {
	if dir != "" {
		dir, _ = filepath.Abs(dir)
	} else if home, err := os.UserHomeDir(); err == nil {
		dir = filepath.Join(home, ".pkl", "cache")
	}
	return cache(dir)
}

// has reports whether the cache has the very package that is pinned. One
// version of the schema has been published with several contents.
func (c cache) has(p pin) bool {
	if c == "" || !filepath.IsLocal(p.uri) {
		return false
	}
	dir := strings.ReplaceAll(p.uri, ":", "(3a)") // as Pkl writes a port
	stem := filepath.Join(string(c), "package-2", dir, path.Base(dir))
	metadata, err := os.ReadFile(stem + ".json")
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(metadata)) != p.checksum {
		return false
	}
	_, err = os.Stat(stem + ".zip")
	return err == nil
}

// fetch downloads the pinned packages that the cache lacks. That takes a
// process of its own, so that the one that runs the author's code stays offline.
func (c cache) fetch(ctx context.Context, program string, lock *tree.Node) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	for entry := range lock.Get("resolvedDependencies").Members() {
		p, ok := pinOf(entry)
		if !ok || c.has(p) {
			continue
		}
		uri := "package://" + p.uri
		download := exec.CommandContext(ctx, program,
			"download-package", "--no-transitive", "--cache-dir", string(c), uri+"::sha256:"+p.checksum)
		if output, err := download.CombinedOutput(); err != nil {
			return &Error{At: entry.Position(), Message: fmt.Sprintf(
				"%s could not be fetched (%v: %s); check the network and the lock, or load without fetching",
				uri, err, summary(string(output)))}
		}
	}
	return nil
}

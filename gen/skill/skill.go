// Package skill generates an Agent Skill: instructions, references and a Python
// runner that refuses to work once any file of its folder has changed.
package skill

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/python"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/ir/search"
	"github.com/tangram-gen/tangram-gen/runtime"
)

// FormatKey is the key of a lock's Meta that marks it as a skill's.
const FormatKey = "skillFormatVersion"

// Options are what is fixed at generation.
type Options struct {
	// Name is the skill's name, before [Name] makes it valid. Hosts expect it
	// to be the folder's. The default is the graph's.
	Name   string
	Policy ir.Policy
	// Backends are base URLs that the runner may call besides the source's own
	// servers and loopback. The first is its default.
	Backends []string
	// Files is the one folder that calls may upload from and save to: absolute,
	// or relative to the skill's own. An agent chooses the runner's flags,
	// variables and working folder, so it is named here or not at all.
	Files string
	// Profile names the stored sign-in that calls use. Nothing else can give a skill one.
	Profile string
	// Shared, if set, spares the back ends of one run from repeating work.
	Shared *gen.Shared
	// Stage, if set, takes the large files out of memory as they are made.
	Stage *gen.Stage
}

// Generate returns the skill for g. The caller sets its Dir.
func Generate(g *ir.Graph, opts Options) (gen.Output, error) {
	name := Name(cmp.Or(opts.Name, g.Name))
	if name == "" {
		return gen.Output{}, fmt.Errorf("a skill's name needs a letter from a to z or a digit, and %q has none; choose another", cmp.Or(opts.Name, g.Name))
	}
	policy, err := newPolicy(g, opts)
	if err != nil {
		return gen.Output{}, err
	}

	shared := cmp.Or(opts.Shared, new(gen.Shared))
	shown := visible(g, policy, shared)
	stage, relations := opts.Stage, relation.Of(g)
	var graph, table, index, tools gen.File
	var group errgroup.Group
	group.Go(func() (err error) { graph, err = shared.GraphFile(g, stage, gen.SkillGraph); return err })
	group.Go(func() error {
		tools = stage.Stream(gen.File{Path: "assets/tools.jsonl"}, newToolWriter(shown, policy, relations).writeTo)
		return nil
	})
	group.Go(func() error {
		index = stage.Put(gen.File{Path: "assets/search-index.json", Data: search.BuildWith(shown, relations).JSON()})
		table = stage.Put(gen.File{Path: "assets/call-table.json", Data: shared.TableJSON(g, ir.Policy{})})
		return nil
	})
	m := manual{shown, name, policy, resourcesOf(shown)}
	pages, pagesErr := m.files()
	guards, overview := line(g.Guards()), m.overview()
	scripts, scriptsErr := runnerFiles(shared.Table(g, ir.Policy{Scopes: policy.Scopes}), opts)
	if err := errors.Join(group.Wait(), pagesErr, scriptsErr); err != nil {
		return gen.Output{}, err
	}

	graphKey := "graphSha256"
	if len(policy.Scopes) > 0 {
		graphKey = "scopedGraphSha256" // a program that would take the graph and leave the scopes finds no hash, and refuses
	}
	meta := map[string]string{
		FormatKey: "2", "graphFormatVersion": ir.Format,
		graphKey: graph.SHA256(), "packageDigest": g.Package.Digest,
	}
	files := slices.Concat(pages, scripts, []gen.File{
		{Path: ".gitattributes", Data: []byte("# The lock covers every byte, so git must not change line ends.\n* -text\n")},
		graph, table, index, tools,
		{Path: "assets/guards.json", Data: guards},
		{Path: "assets/overview.json", Data: overview},
		{Path: gen.SkillPolicy, Data: policy.JSON()},
		{Path: "assets/lock-header.json", Data: line(meta)},
	})
	return gen.Output{Target: "skill", Files: withSignIn(files, g, opts.Profile), Lock: gen.SkillLock, Meta: meta}, nil
}

// Name returns the valid skill name nearest to text, or "" if there is none:
// at most 63 small letters, digits and single inner hyphens.
func Name(text string) string {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := strings.Join(parts, "-")
	return strings.TrimRight(name[:min(len(name), 63)], "-")
}

func newPolicy(g *ir.Graph, opts Options) (*gen.AgentPolicy, error) {
	p := &gen.AgentPolicy{Backends: []string{}, Profile: opts.Profile, Grant: *g.Grant(opts.Policy)}
	if opts.Files != "" {
		p.Files = filepath.ToSlash(filepath.Clean(opts.Files))
		if filepath.IsLocal(p.Files) {
			return nil, errors.New("the folder for files is inside the skill, whose lock a new file would break; choose another")
		}
	}
	addBackend := func(address string) {
		address = strings.TrimRight(address, "/")
		if !slices.Contains(p.Backends, address) {
			p.Backends = append(p.Backends, address)
		}
	}
	for _, backend := range opts.Backends {
		if !isBaseURL(backend) {
			return nil, errors.New("a skill's backend is an http or https URL with no user, query or fragment, such as https://api.example.org/v1")
		}
		addBackend(backend)
		p.Backend = p.Backends[0]
	}
	for _, s := range g.Servers {
		// A plain HTTP server would let an agent send credentials in the clear.
		if !s.Placeholder && isBaseURL(s.URL) && strings.HasPrefix(s.URL, "https:") {
			addBackend(s.URL)
		}
	}
	return p, nil
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		u.User == nil && !strings.ContainsAny(text, "?# ")
}

// Target is the [gen.Target] of a skill, which is named after its folder.
type Target struct {
	Backends []string // see [Options]
	Files    string   // as in [Options], but relative to the working folder
}

// Name implements [gen.Target].
func (Target) Name() string { return "skill" }

// Usage implements [gen.Target].
func (Target) Usage() string { return "write an agent skill to `DIR`, whose name is the skill's" }

// Place implements [gen.Placer].
func (t Target) Place(g *ir.Graph, r gen.Request) gen.Output {
	dir := r.Dir
	if r.UnderOut {
		dir = filepath.Join(filepath.Dir(dir), "skills", cmp.Or(Name(g.Name), "api"))
	}
	return gen.Output{Dir: dir, Target: t.Name(), Lock: gen.SkillLock}
}

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	dir := t.Place(g, r).Dir
	output, err := Generate(g, Options{
		Name: FolderName(dir), Policy: r.Policy, Profile: r.Profile, Backends: t.Backends, Files: RelativeFolder(dir, t.Files),
		Shared: r.Shared, Stage: r.Stage,
	})
	output.Dir = dir
	return output, err
}

// FolderName returns the name of dir, also where dir is ".".
func FolderName(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	return filepath.Base(dir)
}

// RelativeFolder returns the path by which the skill in dir finds a folder. A
// relative path stays relative, so that both can be in a repository.
func RelativeFolder(dir, folder string) string {
	if folder == "" {
		return ""
	}
	relative, err := filepath.Rel(readlog.RealPath(dir), readlog.RealPath(folder))
	if err != nil || filepath.IsAbs(folder) && !filepath.IsLocal(relative) {
		return readlog.RealPath(folder)
	}
	return relative
}

//go:embed scripts/*.py scripts/tangram_skill/*.py
var runner embed.FS

// runnerFiles returns the entry script, its commands and what the table needs of the Python runtime.
// A skill that has no profile goes without the code for one.
func runnerFiles(table *ir.Table, opts Options) ([]gen.File, error) {
	files, err := python.StandaloneRuntime(table, opts.Stage, "scripts")
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(runner, "scripts", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == signInScript && opts.Profile == "" {
			return err
		}
		text, err := runtime.Read(runner, path)
		files = append(files, opts.Stage.Join(gen.File{Path: path}, python.RenameImports(text)))
		return err
	})
	return files, err
}

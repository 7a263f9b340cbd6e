package skill

import (
	"cmp"
	"path/filepath"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Target is the [gen.Target] of a skill, which is named after its folder.
type Target struct {
	Backends []string // see [Options]
	Files    string   // as in [Options], but relative to the working folder
}

// Name implements [gen.Target].
func (Target) Name() string { return "skill" }

// Usage implements [gen.Target].
func (Target) Usage() string { return "write an agent skill to `DIR`, whose name is the skill's" }

// Generate implements [gen.Target].
func (t Target) Generate(g *ir.Graph, r gen.Request) (gen.Output, error) {
	dir := r.Dir
	if r.UnderOut {
		dir = filepath.Join(filepath.Dir(dir), "skills", cmp.Or(Name(g.Name), "api"))
	}
	output, err := Generate(g, Options{
		Name: FolderName(dir), Policy: r.Policy, Backends: t.Backends, Files: RelativeFolder(dir, t.Files), Shared: r.Shared,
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
	relative, err := filepath.Rel(gen.RealPath(dir), gen.RealPath(folder))
	if err != nil || filepath.IsAbs(folder) && !filepath.IsLocal(relative) {
		return gen.RealPath(folder)
	}
	return relative
}

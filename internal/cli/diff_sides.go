package cli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/app/store"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/diff"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// openSides returns a configuration's sources by name, or else one side without a name.
func (con *program) openSides(c *cli.Context, arg string) (map[string]diff.Side, error) {
	opts, err := con.LoaderOptions(c)
	if err != nil {
		return nil, err
	}
	path, scratch := arg, ""
	if name, inGit := strings.CutPrefix(arg, "git:"); inGit {
		if scratch, err = os.MkdirTemp("", "tangram-gen-diff"); err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		if path, opts.RefRoot, err = diff.Checkout(c.Context, name, opts.RefRoot, scratch); err != nil {
			return nil, console.InvalidArguments("%v", err)
		}
	}
	if side, generated, err := generatedSide(path); generated {
		return map[string]diff.Side{"": side}, err
	}
	if path, err = store.Resolve(c.Context, path); err != nil {
		return nil, console.InvalidArguments("%v", err)
	}
	var source *loader.Source
	if config.IsNamed(path) {
		p, _ := con.openProjectAt(c, path, nil) // only a name can make it fail
		if p.failure() == nil {
			return p.sides(), nil
		}
		source = &loader.Source{Kind: loader.Unknown, Findings: p.findings}
	} else if source = loader.Open(c.Context, path, opts); source.Graph != nil {
		return map[string]diff.Side{"": {Graph: source.Graph}}, nil
	}
	for i, f := range source.Findings {
		if inside, ok := strings.CutPrefix(f.File, scratch+string(filepath.Separator)); ok && scratch != "" {
			revision, _, _ := strings.Cut(arg[len("git:"):], ":")
			source.Findings[i].File = "git:" + revision + ":" + filepath.ToSlash(inside)
		}
	}
	con.Report(console.WithSeverity(source.Findings, ir.Error), c.Bool("verbose"))
	return nil, console.SourceFailure(source)
}

// generatedSide reads a folder that holds a graph and a policy, if path is one.
func generatedSide(path string) (side diff.Side, generated bool, err error) {
	switch {
	case skill.IsFolder(path):
		side, err = skillSide(path)
	case mcp.IsFolder(path):
		side, err = mcpSide(path)
	default:
		return side, false, nil
	}
	if err != nil {
		return side, true, stale("%v", err)
	}
	return side, true, nil
}

func skillSide(dir string) (diff.Side, error) {
	folder, err := skill.Open(dir)
	if err != nil {
		return diff.Side{}, err
	}
	return diff.Side{Graph: folder.Graph, Policies: map[string]diff.Policy{"": {Grant: folder.Grant, Backends: folder.Backends, Files: folder.Files}}}, nil
}

func mcpSide(dir string) (diff.Side, error) {
	folder, err := mcp.Open(dir)
	if err != nil {
		return diff.Side{}, err
	}
	g, err := folder.Graph()
	return diff.Side{Graph: g, Policies: map[string]diff.Policy{"": {Grant: folder.Grants.Of}}}, err
}

// sides gives each source its own policy, which call and mcp use, and that of each target.
func (p *project) sides() map[string]diff.Side {
	sides := map[string]diff.Side{}
	for _, s := range p.sources {
		policies := map[string]diff.Policy{"": {Grant: mcp.GrantsOf(s.Graph, s.config.PolicyFor(nil)).Of}}
		for name, t := range s.config.Targets() {
			policy := diff.Policy{Grant: mcp.GrantsOf(s.Graph, s.config.PolicyFor(t)).Of}
			if name == "skill" {
				policy.Backends = config.Values(s.config.Skill.Backends)
				policy.Files = fromSkill(t.Dir.Value, configuredFolder(s.config.Skill.Files))
			}
			policies[name] = policy
		}
		sides[s.name.Value] = diff.Side{Graph: s.Graph, Policies: policies}
	}
	return sides
}

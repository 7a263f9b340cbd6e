// Package skill generates an Agent Skill: instructions, references and a Python
// runner that refuses to work once any file of its folder has changed.
package skill

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/search"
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
	// Shared, if set, spares the back ends of one run from repeating work.
	Shared *gen.Shared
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
	var graph, table, index, tools []byte
	var group errgroup.Group
	group.Go(func() (err error) { graph, err = shared.Encode(g); return err })
	group.Go(func() error { tools = toolLines(g, policy); return nil })
	group.Go(func() error { table, index = shared.TableJSON(g, ir.Policy{}), search.Build(g).JSON(); return nil })
	m := manual{g, name, policy, resourcesOf(g)}
	pages, pagesErr := m.files()
	scripts, scriptsErr := runnerFiles()
	if err := errors.Join(group.Wait(), pagesErr, scriptsErr); err != nil {
		return gen.Output{}, err
	}

	sum := sha256.Sum256(graph)
	meta := map[string]string{
		FormatKey: "2", "graphFormatVersion": ir.Format,
		"graphSha256": hex.EncodeToString(sum[:]), "packageDigest": g.Package.Digest,
	}
	files := slices.Concat(pages, scripts, []gen.File{
		{Path: ".gitattributes", Data: []byte("# The lock covers every byte, so git must not change line ends.\n* -text\n")},
		{Path: graphFile, Data: graph},
		{Path: "assets/call-table.json", Data: table},
		{Path: "assets/guards.json", Data: line(g.Guards())},
		{Path: "assets/search-index.json", Data: index},
		{Path: "assets/tools.jsonl", Data: tools},
		{Path: "assets/overview.json", Data: m.overview()},
		{Path: policyFile, Data: policy.encode()},
		{Path: "assets/lock-header.json", Data: line(meta)},
	})
	return gen.Output{Target: "skill", Files: files, Lock: gen.SkillLock, Meta: meta}, nil
}

// Name returns the valid skill name nearest to text, or "" if there is none:
// at most 63 small letters, digits and single inner hyphens.
func Name(text string) string {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	name := strings.Join(parts, "-")
	return strings.TrimRight(name[:min(len(name), 63)], "-")
}

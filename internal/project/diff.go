package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/diff"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader"
)

// GitPrefix starts git:REV:PATH, which names a file or a folder in the current repository.
const GitPrefix = "git:"

// sides holds a configuration's sources by name, or else one side under "".
type sides = map[string]diff.Side

// Diff compares two sources, generated MCP or skill folders, or configurations.
// Either may start with [GitPrefix].
func Diff(ctx context.Context, old, next string, opts loader.Options, r Reporter) ([]diff.Change, error) {
	var both [2]sides
	for i, name := range []string{old, next} {
		open := openSides
		if strings.HasPrefix(name, GitPrefix) {
			open = openRevision
		}
		opened, err := open(ctx, name, opts, r)
		if err != nil {
			return nil, err
		}
		both[i] = opened
	}
	if (both[0][""].Graph == nil) != (both[1][""].Graph == nil) {
		return nil, errors.New("a configuration can only be compared with another, such as git:main:tangram-gen.yaml")
	}
	return diff.CompareNamed(both[0], both[1]), nil
}

func openRevision(ctx context.Context, name string, opts loader.Options, r Reporter) (sides, error) {
	scratch, err := os.MkdirTemp("", "tangram-gen-diff")
	if err != nil {
		return nil, OutputError{err}
	}
	defer os.RemoveAll(scratch)
	revision, path, _ := strings.Cut(strings.TrimPrefix(name, GitPrefix), ":")
	if revision == "" || strings.HasPrefix(revision, "-") || strings.Count(name, ":") < 2 {
		return nil, errors.New(name + " is not git:REV:PATH, such as git:main:openapi.yaml")
	}
	path, opts.RefRoot, err = checkout(ctx, revision, path, opts.RefRoot, scratch)
	if err != nil {
		return nil, err
	}
	opened, err := openSides(ctx, path, opts, r)
	if invalid, ok := errtype.As[InvalidError](err); ok {
		for i, f := range invalid.Source.Findings {
			if inside, ok := strings.CutPrefix(f.File, scratch+string(filepath.Separator)); ok {
				invalid.Source.Findings[i].File = GitPrefix + revision + ":" + filepath.ToSlash(inside)
			}
		}
	}
	return opened, err
}

func openSides(ctx context.Context, path string, opts loader.Options, r Reporter) (sides, error) {
	switch {
	case gen.IsSkill(path), gen.IsMCPFolder(path):
		g, policy, err := gen.ReadAgentFolder(path)
		if err != nil {
			return nil, StaleError{err}
		}
		return sides{"": NewSide(g, map[string]diff.Policy{"": {Grant: &policy.Grant, Backends: policy.Backends, Files: policy.Files, Profile: policy.Profile}})}, nil
	case config.IsNamed(path):
		p, _ := Open(ctx, path, nil, opts, r) // only a name can make it fail
		if p.Findings.Err() != nil {
			return nil, InvalidError{&loader.Source{Kind: loader.Unknown, Findings: p.Findings}}
		}
		return p.sides()
	}
	source := OpenSource(ctx, path, opts, r)
	if source.Graph == nil {
		return nil, InvalidError{source}
	}
	side, err := withGoClient(NewSide(source.Graph, nil), golang.Target{}, "", nil)
	return sides{"": side}, err
}

// withGoClient adds what a target's client exports, if that is a Go client.
func withGoClient(side diff.Side, target gen.Target, name string, scopes []ir.Scope) (_ diff.Side, err error) {
	if client, ok := target.(golang.Target); ok {
		side.Go, err = client.Declarations(side.Graph.Narrowed(scopes), name)
	}
	return side, err
}

// sides gives each source its own policy, which call and mcp use, and that of each target.
func (p *Project) sides() (_ sides, err error) {
	all := sides{}
	for _, s := range p.Sources {
		policies := map[string]diff.Policy{"": {Grant: s.Graph.Grant(s.policyFor(nil)), Profile: s.Config.ProfileFor(nil)}}
		side := NewSide(s.Graph, policies)
		for _, t := range s.Config.Targets {
			opts := t.Options()
			side, err = withGoClient(side, targets.Named(t.Name, opts), s.name.Value, s.policyFor(t).Scopes)
			if err != nil {
				return nil, err
			}
			policies[t.Name] = diff.Policy{
				Grant:    s.Graph.Grant(s.policyFor(t)),
				Backends: opts.SkillBackends, Files: skill.RelativeFolder(t.Dir.Value, opts.SkillFiles), Profile: s.Config.ProfileFor(t),
			}
		}
		all[s.name.Value] = side
	}
	return all, nil
}

// NewSide returns g with the identifiers that its clients have, ready to be compared.
// Languages differ in casing, but hardly in which names clash, so one stands for all.
func NewSide(g *ir.Graph, policies map[string]diff.Policy) diff.Side {
	api := model.New(g)
	side := diff.Side{Graph: g, Policies: policies, Members: map[string]diff.Identifiers{}, Params: map[string]diff.Identifiers{}}
	side.Types = identifiers(api.Decls, func(d *model.Decl) string { return d.ID }, func(d *model.Decl) model.Name { return d.Name })
	for _, d := range api.Decls {
		side.Members[d.ID] = fieldIdentifiers(d.Fields)
		if d.Form == model.Enum {
			side.Members[d.ID] = identifiers(d.Values, func(v *model.Value) string { return string(v.JSON) }, func(v *model.Value) model.Name { return v.Name })
		}
	}
	for _, r := range api.Resources {
		for _, m := range r.Methods() {
			side.Params[m.Key] = fieldIdentifiers(m.Params)
		}
	}
	return side
}

func fieldIdentifiers(fields []*model.Field) diff.Identifiers {
	return identifiers(fields, func(f *model.Field) string { return f.Wire }, func(f *model.Field) model.Name { return f.Name.Name })
}

func identifiers[T any](things []T, key func(T) string, name func(T) model.Name) diff.Identifiers {
	pascal := func(prefix string, parts []string) string { return prefix + words.Pascal(parts) }
	settled := diff.Identifiers{}
	for i, identifier := range model.SettleEach(model.NewScope(pascal), things, name) {
		settled[key(things[i])] = identifier
	}
	return settled
}

func summary(changes []diff.Change) string {
	if len(changes) == 0 {
		return "No changes"
	}
	var counts []string
	for _, class := range diff.Classes {
		count := len(diff.Of(changes, class))
		if count > 0 || class != diff.Go { // which means nothing to those without a Go client
			counts = append(counts, fmt.Sprintf("%d %s", count, class))
		}
	}
	return strings.Join(counts, ", ")
}

// ChangesText returns the changes one to a line, and their counts.
func ChangesText(changes []diff.Change) string {
	var text strings.Builder
	for _, c := range changes {
		line := strings.TrimPrefix(c.Place+": "+c.Message, ": ")
		fmt.Fprintf(&text, "%s: %s [%s]\n", c.Class, model.Text(line).Line(), c.Code)
	}
	return text.String() + summary(changes) + "\n"
}

// ChangesMarkdown returns the changes as a comment for a pull request, short enough to be posted as one.
func ChangesMarkdown(changes []diff.Change) string {
	const bytesPerClass = 20_000
	var page strings.Builder
	fmt.Fprintf(&page, "### API changes\n\n%s.\n", summary(changes))
	for _, class := range diff.Classes {
		rows := diff.Of(changes, class)
		if len(rows) == 0 {
			continue
		}
		state := " open"
		if class == diff.Compatible {
			state = ""
		}
		fmt.Fprintf(&page, "\n<details%s><summary>%d %s</summary>\n\n| Where | What |\n|---|---|\n", state, len(rows), class)
		for limit := page.Len() + bytesPerClass; len(rows) > 0 && page.Len() < limit; rows = rows[1:] {
			fmt.Fprintf(&page, "| %s | %s |\n", cell(rows[0].Place), cell(rows[0].Message))
		}
		if len(rows) > 0 {
			fmt.Fprintf(&page, "| | and %d more |\n", len(rows))
		}
		page.WriteString("\n</details>\n")
	}
	return page.String()
}

// cell keeps a source's text from being markup or from mentioning anyone.
func cell(text string) string {
	const longest = 300
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "..."
	}
	return strings.ReplaceAll(model.Text(text).Markdown(), "@", "@&#8203;")
}

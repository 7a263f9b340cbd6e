package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir/diff"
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
	if invalid, ok := errors.AsType[InvalidError](err); ok {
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
		return sides{"": NewSide(g, map[string]diff.Policy{"": {Grant: &policy.Grant, Backends: policy.Backends, Files: policy.Files}})}, nil
	case config.IsNamed(path):
		p, _ := Open(ctx, path, nil, opts.Strict, r) // only a name can make it fail
		if p.Findings.Err() != nil {
			return nil, InvalidError{&loader.Source{Kind: loader.Unknown, Findings: p.Findings}}
		}
		return p.sides(), nil
	}
	source := OpenSource(ctx, path, opts, r)
	if source.Graph == nil {
		return nil, InvalidError{source}
	}
	return sides{"": NewSide(source.Graph, nil)}, nil
}

// sides gives each source its own policy, which call and mcp use, and that of each target.
func (p *Project) sides() sides {
	all := sides{}
	for _, s := range p.Sources {
		policies := map[string]diff.Policy{"": {Grant: s.Graph.Grant(s.Config.PolicyFor(nil))}}
		for _, t := range s.Config.Targets {
			opts := t.Options()
			policies[t.Name] = diff.Policy{
				Grant:    s.Graph.Grant(s.Config.PolicyFor(t)),
				Backends: opts.SkillBackends, Files: skill.RelativeFolder(t.Dir.Value, opts.SkillFiles),
			}
		}
		all[s.name.Value] = NewSide(s.Graph, policies)
	}
	return all
}

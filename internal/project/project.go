// Package project does the work of generate, build, verify, diff and init: it
// reads sources and configurations, runs the back ends, and watches the inputs.
//
// It prints nothing. Any error but an [InvalidError], a [StaleError] or an
// [OutputError] means that the user asked for something that cannot be done.
package project

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/config/keys"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// A Reporter tells the user how the work is going.
type Reporter interface {
	// Progress announces a step that may be slow, until done is called.
	Progress(doing string) (done func())
	// Notify shows one finding about a whole file.
	Notify(severity ir.Severity, file, code, format string, args ...any)
}

// An InvalidError holds a source whose findings have an error. They have not been reported.
type InvalidError struct{ Source *loader.Source }

func (e InvalidError) Error() string { return e.Source.Findings.Err().Error() }

// A StaleError says that a generated folder differs from its lock, or that its source has changed.
type StaleError struct{ error }

func stale(format string, args ...any) error { return StaleError{fmt.Errorf(format, args...)} }

// An OutputError says that a file could not be written, or read to be compared.
type OutputError struct{ error }

// Unwrap returns the cause.
func (e OutputError) Unwrap() error { return e.error }

// OpenSource is [loader.Open], with progress shown.
func OpenSource(ctx context.Context, path string, opts loader.Options, r Reporter) *loader.Source {
	switch {
	case path == "-": // a person may be typing
	case loader.IsURL(path):
		defer r.Progress("Fetching the source")()
	default:
		defer r.Progress("Reading " + filepath.Base(path))()
	}
	return loader.Open(ctx, path, opts)
}

// A Project is a configuration with its sources loaded.
type Project struct {
	Sources []Source
	// Inputs are the files, folders and URLs that were read.
	Inputs []string
	// Findings are those of the configuration and of every source.
	Findings ir.Findings

	path string
	file *config.File
}

// A Source is one of a project's.
type Source struct {
	*loader.Source
	Config *config.Source
	name   keys.Text
}

// policyFor is [config.Source.PolicyFor], after the scopes that a skill has as a source.
func (s Source) policyFor(t *config.Target) ir.Policy {
	p := s.Config.PolicyFor(t)
	p.Scopes = slices.Concat(s.Scopes, p.Scopes)
	return p
}

// checkLater reports the first of the settings' policies that would undo the scopes of a skill.
func checkLater(source *loader.Source, settings *config.Source) {
	for _, t := range append([]*config.Target{nil}, settings.Targets...) {
		if err := source.CheckLater(settings.PolicyFor(t)); err != nil {
			source.Findings.Add(ir.Error, settings.Source.At, keys.CodeValue, "%v; name the skill's own source, or generate the skill again", err)
			return
		}
	}
}

// Open loads the configuration at path with the named sources, or with all.
// It carries on after a fault, so that one run finds them all, and fails only
// for a name that a valid configuration lacks. The project is never nil.
// Of always, only Strict and KeepSamples count.
func Open(ctx context.Context, path string, names []string, always loader.Options, r Reporter) (*Project, error) {
	p := &Project{path: path, Inputs: []string{path}}
	p.file, p.Findings = config.Load(path)
	var known []string
	for _, entry := range p.file.Sources {
		known = append(known, entry.Key.Value)
	}
	for _, name := range names {
		if !slices.Contains(known, name) && !p.Findings.Has(ir.Error) {
			return p, fmt.Errorf(`with --config, SOURCE is a name under "sources": %w`, loader.NoSuch("source", name, known))
		}
	}
	for _, entry := range p.file.Sources {
		if len(names) == 0 || slices.Contains(names, entry.Key.Value) {
			p.load(ctx, entry.Key, entry.Value, always, r)
		}
	}
	return p, nil
}

func (p *Project) load(ctx context.Context, name keys.Text, settings *config.Source, always loader.Options, r Reporter) {
	path, opts := settings.LoaderOptions(name)
	if path == "" {
		return // the configuration's findings say so
	}
	opts.Strict, opts.KeepSamples = opts.Strict || always.Strict, always.KeepSamples
	source := OpenSource(ctx, path, opts, r)
	if source.Whole != nil {
		source.Findings = append(source.Findings, settings.Check(source.Whole)...)
		checkLater(source, settings)
	}
	if source.Kind == loader.Missing {
		source.Findings = nil
		source.Findings.Add(ir.Error, settings.Source.At, keys.CodeValue, "%s does not exist; paths are relative to this file", path)
	}
	p.Sources = append(p.Sources, Source{source, settings, name})
	p.Findings = append(p.Findings, source.Findings...)
	p.Inputs = slices.Concat(p.Inputs, []string{path}, opts.Overlays, source.Referenced)
}

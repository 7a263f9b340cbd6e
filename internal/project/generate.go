package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Generation holds generated files in memory, to be written or checked.
type Generation struct {
	Actions  int // of all its sources
	outputs  []gen.Output
	record   *config.Record // nil without a configuration
	reporter Reporter
}

// Generate runs jobs on g, which was loaded from path.
func Generate(path string, g *ir.Graph, jobs []gen.Job, r Reporter) (*Generation, error) {
	run := &Generation{reporter: r}
	return run, run.add(path, g, jobs)
}

// add runs the back ends side by side.
func (run *Generation) add(path string, g *ir.Graph, jobs []gen.Job) error {
	const slowToCompile = 3000
	if len(g.Actions) > slowToCompile {
		run.reporter.Notify(ir.Note, path, "generate.large",
			"a client with %d actions is slow to compile; keep those you need with --include 'Resource.*'", len(g.Actions))
	}
	defer run.reporter.Progress("Generating")()
	outputs, shared := make([]gen.Output, len(jobs)), new(gen.Shared)
	var group errgroup.Group
	for i, job := range jobs {
		job.Shared, job.Run = shared, jobs
		group.Go(func() (err error) {
			outputs[i], err = job.Target.Generate(g, job.Request)
			if err != nil {
				return fmt.Errorf("--%s: %w", job.Target.Name(), err)
			}
			return nil
		})
	}
	err := group.Wait()
	run.outputs, run.Actions = append(run.outputs, outputs...), run.Actions+len(g.Actions)
	return err
}

// Generate runs the targets of a project whose findings have no error. What an
// earlier run wrote for a target that has left the configuration is to be removed.
func (p *Project) Generate(r Reporter) (*Generation, error) {
	run := &Generation{reporter: r}
	goRuntime, err := run.addGoRuntime(p.file.Runtime.Go.Value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.file.Runtime.Go.At, err)
	}
	for _, s := range p.Sources {
		if err := run.add(s.Config.Source.Value, s.Graph, p.jobs(s, goRuntime)); err != nil {
			return nil, fmt.Errorf("%s: %w", s.name.At, err)
		}
	}
	run.record, err = p.file.ReadRecord(p.path)
	if err != nil {
		return nil, OutputError{err}
	}
	for _, folder := range run.record.Removed {
		run.outputs = append(run.outputs, gen.Retire(folder.Dir, folder.Target)...)
	}
	if len(run.outputs) == 0 {
		return nil, fmt.Errorf("%s: say what to write: give the source a folder for %s", p.Sources[0].name.At, targets.Names(""))
	}
	return run, nil
}

func (p *Project) jobs(s Source, goRuntime string) (jobs []gen.Job) {
	for _, t := range s.Config.Targets {
		opts := t.Options()
		opts.GoRuntime = goRuntime
		jobs = append(jobs, gen.Job{Target: targets.Named(t.Name, opts), Request: gen.Request{
			Dir: t.Dir.Value, Name: s.name.Value, Policy: s.policyFor(t), Bare: t.Bare, Profile: s.Config.ProfileFor(t),
			ImportRuntime: p.file.Runtime.Mode.Value == "import",
		}})
	}
	return jobs
}

// addGoRuntime adds the copy that Go clients share, unless dir is empty, and returns its import path.
func (run *Generation) addGoRuntime(dir string) (string, error) {
	if dir == "" {
		return "", nil
	}
	importPath, err := golang.FindImportPath(dir)
	if err != nil {
		return "", err
	}
	if importPath == "" {
		return "", errors.New("a shared runtime must be inside a Go module; run `go mod init`, or remove this setting")
	}
	files := golang.SharedRuntime(importPath)
	run.outputs = append(run.outputs, gen.Output{Dir: dir, Target: config.SharedRuntime, Files: gen.MarkGenerated(files)})
	return importPath, nil
}

// Write brings the folders up to date. A file in the way stops it with nothing
// changed or, with force, is moved to a backup folder.
func (run *Generation) Write(force bool) (gen.Report, error) {
	for i, output := range run.outputs {
		run.outputs[i].Force = force
		if len(output.Files) > 0 {
			checkSkillFolder(output, skill.FolderName(output.Dir), run.reporter)
		}
		if output.DropsScopes() {
			run.reporter.Notify(ir.Warning, output.Dir, "generate.unscoped",
				"this folder had pins, rules or hidden fields, and the new policy has none; to keep them, generate it again with them")
		}
	}
	done := run.reporter.Progress("Writing")
	report, err := gen.Write(run.outputs...)
	if err == nil && run.record != nil {
		err = run.record.Write()
	}
	done()
	if err != nil {
		return report, OutputError{err}
	}
	run.explainRemoval(report)
	return report, nil
}

// explainRemoval forestalls a puzzling failure: `go generate ./...` lists every
// file before it starts, and gives up on one that has gone when it gets there.
func (run *Generation) explainRemoval(report gen.Report) {
	i := slices.IndexFunc(report.Changes, func(c gen.Change) bool { return c.Status == gen.LeftOver && filepath.Ext(c.Path) == ".go" })
	if i >= 0 && os.Getenv("GOFILE") != "" {
		run.reporter.Notify(ir.Note, report.Changes[i].Path, "output.removed",
			"removed, as it is no longer needed; if go generate now stops at a missing file, run it again")
	}
}

// driftFindings has a code and a message for each way in which a file can differ.
var driftFindings = map[gen.Status]struct{ code, message string }{
	gen.Stale:    {"output.stale", "stale; generate again"},
	gen.Missing:  {"output.missing", "missing; generate again"},
	gen.LeftOver: {"output.left_over", "left over; generate again to remove it"},
	gen.Edited:   {"output.edited", "edited since it was generated; move the change to a file of your own, and generate again with --force"},
	gen.Foreign:  {"output.foreign", "in the way of a generated file, and not in the lock; move it"},
	gen.Added:    {"output.added", "added to a sealed folder; move it"},
}

// Check writes nothing. It lists the files that are not up to date, also as findings.
func (run *Generation) Check() (report gen.Report, drift ir.Findings, err error) {
	report, err = gen.Check(run.outputs...)
	if err != nil {
		return report, nil, OutputError{err}
	}
	if r := run.record; r != nil && !r.Current() {
		status := gen.Missing
		if r.Exists {
			status = gen.Stale
		}
		report.Changes = append(report.Changes, gen.Change{Path: r.Path, Status: status})
	}
	for _, change := range report.Changes {
		f := driftFindings[change.Status]
		drift.Add(ir.Error, ir.Position{File: change.Path}, f.code, "%s", f.message)
	}
	return report, drift, nil
}

// WriteSkill writes a skill to dir, and returns the digest of its lock. Unlike
// a [gen.Job], it takes the skill's name from opts or g, and not from the folder.
func WriteSkill(g *ir.Graph, dir string, opts skill.Options, r Reporter) (digest string, err error) {
	opts.Files = skill.RelativeFolder(dir, opts.Files)
	output, err := skill.Generate(g, opts)
	if err != nil {
		return "", err
	}
	output.Dir = dir
	report, err := gen.Write(output)
	if err != nil {
		return "", OutputError{err}
	}
	checkSkillFolder(output, cmp.Or(opts.Name, g.Name), r)
	return report.Locks[0].Digest, nil
}

// checkSkillFolder warns if output is a skill that hosts would skip for its folder's name.
func checkSkillFolder(output gen.Output, name string, r Reporter) {
	if want := skill.Name(name); output.Lock == gen.SkillLock && want != skill.FolderName(output.Dir) {
		r.Notify(ir.Warning, output.Dir, "skill.folder",
			"hosts expect a skill's folder to have the skill's name, in small letters, digits and hyphens; rename it to %q", want)
	}
}

package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/project/targets"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Generation is a list of jobs. They run when it is written or checked, so that no file waits in memory for the rest.
type Generation struct {
	Actions  int          // of all its sources
	Outputs  []gen.Output // once they are made; their content is gone after Write or Check
	batches  []batch
	runtime  []gen.Output   // the copy that Go clients share, if any
	retired  []gen.Output   // of targets that have left the configuration
	record   *config.Record // nil without a configuration
	reporter Reporter
}

// A batch is the jobs of one source.
type batch struct {
	graph *ir.Graph
	jobs  []gen.Job
	at    string // starts its errors
}

// Prepare starts what jobs can do before their source is loaded, on a core that a small source leaves idle.
func Prepare(jobs []gen.Job) {
	for _, job := range jobs {
		if preparer, ok := job.Target.(gen.Preparer); ok {
			go preparer.Prepare()
		}
	}
}

// Generate prepares to run jobs on g, which was loaded from path.
func Generate(path string, g *ir.Graph, jobs []gen.Job, r Reporter) *Generation {
	run := &Generation{reporter: r}
	run.add(path, batch{graph: g, jobs: jobs})
	return run
}

func (run *Generation) add(path string, b batch) {
	const slowToCompile = 3000
	actions := len(b.graph.Actions)
	if actions > slowToCompile {
		run.reporter.Notify(ir.Note, path, "generate.large",
			"a client with %d actions is slow to compile; keep those you need with --include 'Resource.*'", actions)
	}
	for _, job := range b.jobs {
		place := job.Place(b.graph)
		checkSkillFolder(place, skill.FolderName(place.Dir), run.reporter)
	}
	run.batches, run.Actions = append(run.batches, b), run.Actions+actions
}

// Generate prepares to run the targets of a project whose findings have no error. What
// an earlier run wrote for a target that has left the configuration is to be removed.
func (p *Project) Generate(r Reporter) (*Generation, error) {
	run := &Generation{reporter: r}
	goRuntime, err := run.addGoRuntime(p.file.Runtime.Go.Value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.file.Runtime.Go.At, err)
	}
	for _, s := range p.Sources {
		run.add(s.Config.Source.Value, batch{s.Graph, p.jobs(s, goRuntime), fmt.Sprintf("%s: ", s.name.At)})
	}
	run.record, err = p.file.ReadRecord(p.path)
	if err != nil {
		return nil, OutputError{err}
	}
	for _, folder := range run.record.Removed {
		run.retired = append(run.retired, gen.Retire(folder.Dir, folder.Target)...)
	}
	if len(run.places()) == 0 {
		return nil, fmt.Errorf("%s: say what to write: give the source a folder for %s", p.Sources[0].name.At, targets.Names(""))
	}
	return run, nil
}

// places says where the outputs will go.
func (run *Generation) places() []gen.Output {
	places := slices.Clone(run.runtime)
	for _, b := range run.batches {
		for _, job := range b.jobs {
			places = append(places, job.Place(b.graph))
		}
	}
	return append(places, run.retired...)
}

// outputs runs the back ends, one source after another.
func (run *Generation) outputs(ctx context.Context, session *gen.Session) ([]gen.Output, error) {
	defer run.reporter.Progress("Generating")()
	outputs := slices.Clone(run.runtime)
	for _, b := range run.batches {
		made, err := b.run(ctx, session)
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, made...)
	}
	run.Outputs = append(outputs, run.retired...)
	return run.Outputs, nil
}

var errInterrupted = OutputError{errors.New("interrupted; nothing was changed")}

// run does not wait for the back ends once ctx ends, so that the
// session is cleared away before a second interrupt ends the process.
func (b batch) run(ctx context.Context, session *gen.Session) ([]gen.Output, error) {
	outputs := make([]gen.Output, len(b.jobs))
	running, end := context.WithCancel(ctx)
	wait := parallel.Start(func() error {
		defer end()
		return b.generate(session, outputs)
	})
	<-running.Done()
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return outputs, wait()
}

// generate fills outputs, and returns the first job's error.
//
// Each back end spreads its own work, so more of them than cores would only hold more memory. The last
// start first: those for agents need no model of the API, which the collector would otherwise mark all along.
func (b batch) generate(session *gen.Session, outputs []gen.Output) error {
	order := make([]int, len(b.jobs))
	for i := range order {
		order[i] = len(order) - 1 - i
	}
	errs, shared := make([]error, len(b.jobs)), new(gen.Shared)
	_ = parallel.Each(order, func(i int) error { // a failure stops no other job, whose error may come first
		job := b.jobs[i]
		job.Shared, job.Run, job.Stage = shared, b.jobs, session.Stage(job.Place(b.graph))
		if output, err := job.Target.Generate(b.graph, job.Request); err != nil {
			errs[i] = fmt.Errorf("%s--%s: %w", b.at, job.Target.Name(), err)
		} else {
			outputs[i] = session.Put(output)
		}
		return nil
	})
	return cmp.Or(errs...)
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
	run.runtime = []gen.Output{{Dir: dir, Target: config.SharedRuntime, Files: gen.MarkGenerated(files)}}
	return importPath, nil
}

// Write brings the folders up to date. A file in the way stops it with nothing changed or, with
// force, is moved to a backup folder. The end of ctx stops it likewise, unless all files are made by then.
func (run *Generation) Write(ctx context.Context, force bool) (gen.Report, error) {
	session, err := gen.BeginWrite(run.places()...)
	if err != nil {
		return gen.Report{}, OutputError{err}
	}
	defer session.Close()
	outputs, err := run.outputs(ctx, session)
	if err != nil {
		return gen.Report{}, err
	}
	for i, output := range outputs {
		outputs[i].Force = force
		if output.DropsScopes() {
			run.reporter.Notify(ir.Warning, output.Dir, "generate.unscoped",
				"this folder had pins, rules or hidden fields, and the new policy has none; to keep them, generate it again with them")
		}
	}
	done := run.reporter.Progress("Writing")
	report, err := session.Write(outputs...)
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
func (run *Generation) Check(ctx context.Context) (report gen.Report, drift ir.Findings, err error) {
	session, err := gen.BeginCheck(run.places()...)
	if err != nil {
		return report, nil, OutputError{err}
	}
	defer session.Close()
	outputs, err := run.outputs(ctx, session)
	if err != nil {
		return report, nil, err
	}
	report, err = session.Check(outputs...)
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

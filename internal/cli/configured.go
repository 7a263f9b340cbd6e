package cli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// usesConfiguration reports whether a command that can do without SOURCE is to read a configuration.
func usesConfiguration(c *cli.Context) bool {
	return c.IsSet("config") || !c.Args().Present() && config.Find(".") != ""
}

func configurationPath(c *cli.Context) string {
	return cmp.Or(c.String("config"), config.Find("."), config.Name)
}

// A configuredSource is a source of a configuration, loaded.
type configuredSource struct {
	name   config.Text
	config *config.Source
	*loader.Source
}

// A project is a configuration with the sources that the arguments name, or all.
type project struct {
	file     *config.File
	sources  []configuredSource
	inputs   []string
	findings ir.Findings
}

func (con *program) openProject(c *cli.Context, names []string) (*project, error) {
	return con.openProjectAt(c, configurationPath(c), names)
}

// openProjectAt goes on after a fault for as long as it can, so that one run shows them all.
func (con *program) openProjectAt(c *cli.Context, path string, names []string) (*project, error) {
	p := &project{inputs: []string{path}}
	p.file, p.findings = config.Load(path)
	entries, err := chooseSources(p.file, names)
	if err != nil && !p.findings.Has(ir.Error) {
		return p, err
	}
	for _, entry := range entries {
		path, opts := entry.Value.Loading(entry.Key)
		if path == "" {
			continue
		}
		opts.Strict = opts.Strict || c.Bool("strict")
		source := con.open(c, path, opts)
		if source.Whole != nil {
			source.Findings = append(source.Findings, entry.Value.Check(source.Whole)...)
		}
		if source.Kind == loader.Missing {
			source.Findings = nil
			source.Findings.Add(ir.Error, entry.Value.Source.At, config.CodeValue, "%s does not exist; paths are relative to this file", path)
		}
		p.sources = append(p.sources, configuredSource{entry.Key, entry.Value, source})
		p.findings = append(p.findings, source.Findings...)
		p.inputs = slices.Concat(p.inputs, []string{path}, opts.Overlays, source.Referenced)
	}
	return p, nil
}

func chooseSources(file *config.File, names []string) (chosen config.Map[*config.Source], err error) {
	var known []string
	for _, entry := range file.Sources {
		if known = append(known, entry.Key.Value); len(names) == 0 || slices.Contains(names, entry.Key.Value) {
			chosen = append(chosen, entry)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, console.InvalidArguments("with --config, SOURCE is a name under \"sources\": %v", loader.NoSuch("source", name, known))
		}
	}
	return chosen, nil
}

func (p *project) failure() error {
	errs := console.WithSeverity(p.findings, ir.Error)
	if len(errs) == 0 {
		return nil
	}
	return &console.Failure{Code: console.CodeSourceInvalid, Message: errs[:min(len(errs), console.MostShown[ir.Error])].Err().Error(), Shown: true}
}

// refuseFlags keeps a flag from seeming to change what the configuration settles.
func refuseFlags(c *cli.Context, settled []cli.Flag) error {
	for _, flag := range settled {
		if name := flag.Names()[0]; c.IsSet(name) && c.Value(name) != "" {
			return console.InvalidArguments("--%s does not go with %s; put the setting there, or name a SOURCE without --config", name, configurationPath(c))
		}
	}
	return nil
}

// loadConfigured loads the source of that name. Its policy joins that of the command's flags.
func (con *program) loadConfigured(c *cli.Context, name string, v verbosity) (*loader.Source, error) {
	if err := refuseFlags(c, console.ReadingFlags()); err != nil {
		return nil, err
	}
	p, err := con.openProject(c, []string{name})
	if err != nil {
		return nil, err
	}
	if con.reportAs(c, p.findings, v); p.failure() != nil {
		return &loader.Source{Findings: p.findings}, p.failure()
	}
	s := p.sources[0]
	addPolicy(c, s.Graph, s.config.PolicyFor(nil))
	return s.Source, nil
}

// addPolicy adds patterns to the command's flags, for g alone and where they match what is left of it.
func addPolicy(c *cli.Context, g *ir.Graph, policy ir.Policy) {
	for flag, patterns := range map[string][]string{"allow": policy.Allow, "confirmed": policy.Confirmed, "deny": policy.Deny, "reveal": policy.Reveal} {
		for _, pattern := range patterns {
			if !strings.HasPrefix(pattern, g.Name+":") {
				pattern = g.Name + ":" + pattern
			}
			if g.CheckPatterns(pattern) == nil {
				_ = c.Set(flag, pattern) // fails only in a command without that flag
			}
		}
	}
}

func (con *program) planFromConfiguration(c *cli.Context, run *generation) error {
	if err := refuseFlags(c, slices.Concat(console.ReadingFlags(), targetFlags(), console.AgentPolicyFlags())); err != nil {
		return err
	}
	p, err := con.openProject(c, c.Args().Slice())
	if run.inputs, run.findings = p.inputs, p.findings; err != nil {
		return err
	}
	if con.reportAs(c, p.findings, allFindings); p.failure() != nil {
		return p.failure()
	}
	base := request{importRuntime: p.file.Runtime.Mode.Value == "import", mcpMode: mcp.Auto}
	if base.goRuntime, err = shareGoRuntime(p.file.Runtime.Go, run); err != nil {
		return err
	}
	for _, s := range p.sources {
		if err := con.produceInto(run, s.config.Source.Value, s.Graph, s.requests(base)); err != nil {
			return console.InvalidArguments("%s: %v", s.name.At, err)
		}
	}
	if run.record, err = p.file.ReadRecord(configurationPath(c)); err != nil {
		return outputFailure(err)
	}
	for _, folder := range run.record.Departed {
		run.outputs = append(run.outputs, gen.Retire(folder.Dir, folder.Target)...)
	}
	if len(run.outputs) == 0 {
		return console.InvalidArguments("%s: say what to write: give the source a folder for go, python, typescript, mcp or skill", p.sources[0].name.At)
	}
	return nil
}

func (s configuredSource) requests(base request) (requests []request) {
	for name, t := range s.config.Targets() {
		r := base
		r.target = targets[slices.IndexFunc(targets, func(t target) bool { return t.name == name })]
		r.dir, r.name, r.policy = t.Dir.Value, s.name.Value, s.config.PolicyFor(t)
		switch name {
		case "go":
			r.goModule, r.goTypes = s.config.Go.Module.Value, s.config.Go.OwnTypes()
		case "python":
			r.bare = s.config.Python.Bare
		case "typescript":
			r.bare = s.config.TypeScript.Bare
		case "skill":
			r.skillBackends, r.skillFiles = config.Values(s.config.Skill.Backends), configuredFolder(s.config.Skill.Files)
		case "mcp":
			r.mcpMode = cmp.Or(mcp.Mode(s.config.MCP.Mode.Value), r.mcpMode)
		}
		requests = append(requests, r)
	}
	return requests
}

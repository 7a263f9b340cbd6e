package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/app/authoring"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
)

func skillCommand(con *program) *cli.Command {
	generate := &cli.Command{
		Name:      "generate",
		Usage:     "write an agent skill to a new folder",
		ArgsUsage: "SOURCE",
		Description: `This is Tangram's command, and here --name names only the skill. To keep a
skill up to date in place, use "tangram-gen generate SOURCE --skill DIR".

  tangram-gen skill generate ./orders --output .agents/skills/orders`,
		Flags: sourceFlags(slices.Concat([]cli.Flag{
			&cli.StringFlag{Name: "output", Usage: "the skill's `DIR`, which must not exist"},
		}, skillFlags(""), signInFlags(""), console.AgentPolicyFlags())...),
		Action: con.generateNewSkill,
	}
	return &cli.Command{
		Name:        "skill",
		Usage:       "write a skill for an API, or install one that teaches Tangram packages",
		Description: "  tangram-gen skill generate ./orders --output .agents/skills/orders\n  tangram-gen skill install " + authoring.AppBuilder,
		Subcommands: append([]*cli.Command{generate}, skillInstallCommands(con)...),
	}
}

func skillFlags(category string) []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Category: category, Name: "skill-backend", Usage: "let the skill call the base `URL`; the first replaces the source's server"},
		&cli.StringFlag{Category: category, Name: "skill-files", Usage: "let the skill upload files from `DIR`, and save new ones there"},
	}
}

func (con *program) generateNewSkill(c *cli.Context) error {
	name := c.String("name")
	if err := c.Set("name", ""); err != nil { // ids and credential variables keep the source's name
		return err
	}
	dir, err := newFolder(c.String("output"))
	if err != nil {
		return err
	}
	source, err := con.loadArgument(c, allFindings)
	if err != nil {
		return err
	}
	g := source.Graph
	if err := con.ReviewPolicy(console.PolicyOf(c), g); err != nil {
		return err
	}
	digest, err := project.WriteSkill(g, dir, skill.Options{
		Name: name, Policy: console.PolicyOf(c), Backends: c.StringSlice("skill-backend"), Files: c.String("skill-files"), Profile: flaggedProfile(c),
	}, con)
	if err != nil {
		return con.failure(c, err)
	}
	bindings := len(slices.Collect(g.Targets()))
	data := map[string]any{
		"authority": g.Provenance.Authority, "skill": dir, "packageDigest": g.Package.Digest,
		"bindings": bindings, "digest": digest,
	}
	return con.Succeed(data, func(w io.Writer) {
		console.Printf(w, "%s: %s\nDigest: %s\n", dir, console.Count(bindings, "action"), digest)
	})
}

// newFolder returns the absolute form of a path at which nothing is.
func newFolder(path string) (string, error) {
	if path == "" {
		return "", console.InvalidArguments("--output is missing; name a folder that does not exist yet")
	}
	if _, err := os.Lstat(path); err == nil {
		return "", console.InvalidArguments("%s exists; choose a new folder, or update a skill with `tangram-gen generate SOURCE --skill DIR`", path)
	}
	return filepath.Abs(path)
}

func skillInstallCommands(con *program) []*cli.Command {
	flags := func() []cli.Flag {
		return []cli.Flag{
			&cli.StringFlag{Name: "project", Usage: "install into `DIR`/.claude/skills", DefaultText: "the working folder"},
			&cli.BoolFlag{Name: "user", Usage: "install into ~/.claude/skills"},
			&cli.BoolFlag{Name: "codex", Usage: "install into ~/.codex/skills"},
			&cli.BoolFlag{Name: "force", Usage: "replace files that differ"},
		}
	}
	return []*cli.Command{{
		Name: "install", Usage: "teach a coding agent to write Tangram packages", ArgsUsage: "NAME",
		Description: "NAME is " + authoring.AppBuilder + " or " + authoring.ConnectorBuilder + ".",
		Flags:       flags(),
		Action:      func(c *cli.Context) error { return con.installSkill(c, c.Args().First()) },
	}, {
		Name: "install-builder", Usage: "install " + authoring.AppBuilder,
		Flags:  flags(),
		Action: func(c *cli.Context) error { return con.installSkill(c, authoring.AppBuilder) },
	}}
}

func (con *program) installSkill(c *cli.Context, name string) error {
	scope, skills, err := skillScope(c)
	if err != nil {
		return err
	}
	page, err := authoring.Install(name, skills, c.Bool("force"))
	if err != nil {
		return console.Invalid(err)
	}
	data := map[string]any{"skill": page, "scope": scope}
	if scope == "codex" {
		data["hint"] = "invoke as $" + name
	}
	return con.Succeed(data, func(w io.Writer) { console.Printf(w, "Installed %s\n", page) })
}

func skillScope(c *cli.Context) (scope, skills string, err error) {
	var given []string
	for _, flag := range []string{"project", "user", "codex"} {
		if c.IsSet(flag) {
			scope, given = flag, append(given, "--"+flag)
		}
	}
	if len(given) > 1 {
		return "", "", console.InvalidArguments("%s name different places; give one", strings.Join(given, " and "))
	}
	base, agent := cmp.Or(c.String("project"), "."), ".claude"
	scope = cmp.Or(scope, "project")
	if scope != "project" {
		base, err = os.UserHomeDir()
		if err != nil {
			return "", "", console.InvalidArguments("%v; use --project DIR", err)
		}
	}
	if scope == "codex" {
		agent = ".codex"
	}
	skills, err = filepath.Abs(filepath.Join(base, agent, "skills"))
	return scope, skills, err
}

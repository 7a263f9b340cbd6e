package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/skill"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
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
			skillBackendFlag(""),
			skillFilesFlag(""),
		}, console.AgentPolicyFlags())...),
		Action: con.generateNewSkill,
	}
	return &cli.Command{
		Name:        "skill",
		Usage:       "work with agent skills",
		Subcommands: append([]*cli.Command{generate}, skillInstallCommands(con)...),
		Action: func(*cli.Context) error {
			return console.InvalidArguments("say what to do: `tangram-gen skill generate SOURCE --output DIR`")
		},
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
	if err := console.CheckPolicy(g, console.PolicyOf(c)); err != nil {
		return err
	}
	output, err := skill.Generate(g, skill.Options{
		Name: name, Policy: console.PolicyOf(c), Backends: c.StringSlice("skill-backend"), Files: fromSkill(dir, c.String("skill-files")),
	})
	if err != nil {
		return console.InvalidArguments("%v", err)
	}
	output.Dir = dir
	report, err := gen.Write(output)
	if err != nil {
		return outputFailure(err)
	}
	con.warnOfSkillFolder(output, cmp.Or(name, g.Name))
	bindings, digest := len(slices.Collect(g.Targets())), report.Locks[0].Digest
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

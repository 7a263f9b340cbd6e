package cli

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
)

func verifyCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "check generated files against their lock, without the source",
		ArgsUsage: "DIR",
		Description: `Whoever can change the files can change their lock too. To catch that, keep
the digest that this prints somewhere else, and give it with --digest.

  tangram-gen verify ./skills/shop
  tangram-gen verify ./skills/shop --digest "$SHOP_SKILL_DIGEST"
  tangram-gen verify ./skills/shop --source openapi.yaml`,
		Flags: sourceFlags(
			&cli.StringFlag{Name: "digest", Usage: "also require that the lock has this `DIGEST`"},
			&cli.StringFlag{Name: "source", Usage: "also require that an MCP folder or a skill was made from `SOURCE` as it is now"},
		),
		Action: con.verify,
	}
}

func (con *program) verify(c *cli.Context) error {
	var digest *string
	if c.IsSet("digest") { // an empty one, as from a variable that is not set, must not pass for none
		given := c.String("digest")
		digest = &given
	}
	report, err := project.Verify(c.Args().First(), digest)
	if err != nil {
		return con.failure(c, err)
	}
	if err := con.checkSource(c, report.Locks); err != nil {
		return err
	}
	data := map[string]any{"files": report.Unchanged, "locks": report.Locks}
	if len(report.Locks) == 1 {
		data["digest"] = report.Locks[0].Digest
	}
	return con.Succeed(data, func(w io.Writer) {
		console.Printf(w, "Verified %s\n", console.Count(report.Unchanged, "file"))
		for _, lock := range report.Locks {
			console.Printf(w, "%s  %s\n", lock.Digest, lock.Path)
		}
	})
}

func (con *program) checkSource(c *cli.Context, locks []gen.Lock) error {
	if !c.IsSet("source") {
		if flag := console.FirstSet(c, append(console.ReadingFlags(), &cli.StringFlag{Name: "config"})); flag != "" {
			return console.InvalidArguments("--%s says how to read a source; name one with --source", flag)
		}
		return nil
	}
	source, err := con.load(c, c.String("source"), onlyErrors)
	if err != nil {
		return err
	}
	return con.failure(c, project.VerifySource(locks, source.Graph))
}

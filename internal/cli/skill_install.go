package cli

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/app/authoring"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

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
		Action: func(c *cli.Context) error {
			args, err := console.Arguments(c, "NAME")
			if err != nil {
				return err
			}
			return con.installSkill(c, args[0])
		},
	}, {
		Name: "install-builder", Usage: "install " + authoring.AppBuilder,
		Flags: flags(),
		Action: func(c *cli.Context) error {
			if _, err := console.Arguments(c); err != nil {
				return err
			}
			return con.installSkill(c, authoring.AppBuilder)
		},
	}}
}

func (con *program) installSkill(c *cli.Context, name string) error {
	scope, skills, err := skillScope(c)
	if err != nil {
		return err
	}
	page, err := authoring.Install(name, skills, c.Bool("force"))
	if err != nil {
		return console.InvalidArguments("%v", err)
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
	if scope = cmp.Or(scope, "project"); scope != "project" {
		if base, err = os.UserHomeDir(); err != nil {
			return "", "", console.InvalidArguments("%v; use --project DIR", err)
		}
	}
	if scope == "codex" {
		agent = ".codex"
	}
	skills, err = filepath.Abs(filepath.Join(base, agent, "skills"))
	return scope, skills, err
}

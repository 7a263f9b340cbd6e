package console

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

// Main runs a program as this process, and exits with its status.
func Main(run func(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// Version returns the version of the module that the program was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Run runs the command of app that args name, and returns the exit status. The
// text commands print an envelope only with --json, also when they are piped.
func (con *Console) Run(ctx context.Context, app *cli.App, args []string, textCommands ...string) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			status = con.Fail(fmt.Errorf("%v", cause))
		}
	}()
	con.setUp(app)
	if len(args) > 0 && args[0] == completeWord {
		for _, candidate := range con.complete(ctx, app, args[1:]) {
			Printf(con.Stdout, "%s\n", candidate)
		}
		return 0
	}
	args = flagsFirst(app.Commands, args)
	con.chooseOutput(args, textCommands)
	if len(args) > 0 && app.Command(args[0]) != nil {
		app.Commands = []*cli.Command{app.Command(args[0])} // the library would lay out the help of every command
	}
	if err := app.RunContext(ctx, append([]string{app.Name}, args...)); err != nil {
		status = con.Fail(err)
	}
	if err := con.writeSARIF(); err != nil {
		con.Say("--sarif: %s; name a file that can be written [%s]", err, agent.CodeOutputFailed)
		return cmp.Or(status, 2)
	}
	return status
}

// setUp gives app and its commands what all have in common.
func (con *Console) setUp(app *cli.App) {
	con.Program = app.Name
	app.Flags = []cli.Flag{jsonFlag(), &cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}}
	app.Action = con.withoutCommand
	app.Writer, app.ErrWriter = con.Stdout, con.Stderr
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = usageError
	app.DisableSliceFlagSeparator = true // a pattern may hold a comma
	app.Commands = append(app.Commands, con.completionCommand())
	con.setUpCommands(app.Commands)
}

func (con *Console) setUpCommands(commands []*cli.Command) {
	for _, command := range commands {
		command.Flags = append(command.Flags, jsonFlag())
		own := command.Before
		command.OnUsageError = usageError
		command.Before = func(c *cli.Context) error {
			if own != nil {
				return cmp.Or(own(c), con.before(c))
			}
			return con.before(c)
		}
		command.HideHelpCommand = true // a source may be named "help"
		if command.Action == nil {
			command.Action = withoutSubcommand
		}
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
		con.setUpCommands(command.Subcommands)
	}
}

// before checks a command's arguments against the names in its ArgsUsage. If
// that has a "[" or "...", their number varies, and the command checks them.
func (con *Console) before(c *cli.Context) error {
	if err := cmp.Or(con.readFindingsFlags(c), ReadPolicy(c)); err != nil {
		return err
	}
	if len(c.Command.Subcommands) > 0 || strings.ContainsAny(c.Command.ArgsUsage, "[.") {
		return nil
	}
	_, err := Arguments(c, strings.Fields(c.Command.ArgsUsage)...)
	return err
}

func (con *Console) withoutCommand(c *cli.Context) error {
	switch {
	case c.Bool("version"):
		platform := runtime.GOOS + "/" + runtime.GOARCH
		return con.Succeed(map[string]string{"version": Version(), "protocol": "1", "go": runtime.Version(), "platform": platform}, func(w io.Writer) {
			Printf(w, "%s %s (%s, %s)\n", con.Program, Version(), runtime.Version(), platform)
		})
	case c.Args().Present():
		return unknownCommand(c.Args().First(), c.App.VisibleCommands())
	}
	c.App.Writer = con.Stderr
	if err := cli.ShowAppHelp(c); err != nil {
		return err
	}
	return InvalidArguments("name a command")
}

func withoutSubcommand(c *cli.Context) error {
	if c.Args().Present() {
		return unknownCommand(c.Args().First(), c.Command.VisibleCommands())
	}
	return InvalidArguments("`%s` needs one of %s", c.Command.HelpName, strings.Join(namesOf(c.Command.VisibleCommands()), ", "))
}

func unknownCommand(name string, commands []*cli.Command) error {
	names := namesOf(commands)
	if nearest := ir.Nearest(name, names); nearest != "" {
		return InvalidArguments("there is no command %q; did you mean %q?", name, nearest)
	}
	return InvalidArguments("there is no command %q; use one of %s", name, strings.Join(names, ", "))
}

func namesOf(commands []*cli.Command) (names []string) {
	for _, command := range commands {
		names = append(names, command.Name)
	}
	return names
}

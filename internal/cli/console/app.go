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

	"github.com/tangram-gen/tangram-gen/ir"
)

// Main runs a program as this process, and exits with its status.
func Main(run func(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	status := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// Version is the version of the module that the program was built from.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Finish gives app and its commands the flags and the manners that all share.
func (con *Console) Finish(app *cli.App) {
	con.Program = app.Name
	app.Flags = []cli.Flag{jsonFlag(), &cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}}
	app.Action = con.withoutCommand
	app.Writer, app.ErrWriter = &con.help, con.Stderr
	app.ExitErrHandler = func(*cli.Context, error) {}
	app.OnUsageError = usageError
	app.DisableSliceFlagSeparator = true // a pattern may hold a comma
	app.Commands = append(app.Commands, con.completionCommand())
	con.finishCommands(app.Commands)
}

func (con *Console) finishCommands(commands []*cli.Command) {
	for _, command := range commands {
		command.Flags = append(command.Flags, jsonFlag())
		command.OnUsageError, command.Before = usageError, con.readFindingsFlags
		command.HideHelpCommand = true // a source may be named "help"
		if command.Action == nil {
			command.Action = withoutSubcommand
		}
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
		con.finishCommands(command.Subcommands)
	}
}

// Prepare chooses between text and envelopes, and returns args in the order that Run needs.
func (con *Console) Prepare(app *cli.App, args []string, textCommands ...string) []string {
	args = flagsFirst(app.Commands, args)
	con.choose(args, textCommands...)
	return args
}

// Run runs the command that the prepared args name, and returns the exit status.
func (con *Console) Run(ctx context.Context, app *cli.App, args []string) (status int) {
	defer func() {
		if cause := recover(); cause != nil {
			status = con.Fail(fmt.Errorf("%v", cause))
		}
	}()
	if len(args) > 0 && args[0] == completeWord {
		for _, candidate := range complete(app, args[1:]) {
			Printf(con.Stdout, "%s\n", candidate)
		}
		return 0
	}
	if err := app.RunContext(ctx, append([]string{app.Name}, args...)); err != nil {
		status = con.Fail(err)
	} else {
		status = con.finishHelp()
	}
	if err := con.writeSARIF(); err != nil {
		Printf(con.Stderr, "%s: --sarif: %s; name a file that can be written [%s]\n", con.Program, Printable(err.Error()), CodeOutputFailed)
		return cmp.Or(status, 2)
	}
	return status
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
	if err := cli.ShowAppHelp(c); err != nil {
		return err
	}
	Printf(con.Stderr, "%s\n", con.help.String())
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

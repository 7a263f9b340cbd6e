// Command tangram-gen turns an OpenAPI document or a Tangram manifest package
// into governed clients, and calls the actions it describes.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	status := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(status)
}

// run is the whole program, apart from its process.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	con := newConsole(stdin, stdout, stderr)
	defer func() {
		if cause := recover(); cause != nil {
			status = con.fail(fmt.Errorf("%v", cause))
		}
	}()
	app := newApp(con)
	args = flagsFirst(app.Commands, args)
	con.choose(args)
	if err := app.RunContext(ctx, append([]string{app.Name}, args...)); err != nil {
		return con.fail(err)
	}
	return con.finishHelp()
}

func newApp(con *console) *cli.App {
	app := &cli.App{
		Name:      "tangram-gen",
		Usage:     "typed, governed clients from OpenAPI documents and Tangram packages",
		UsageText: "tangram-gen COMMAND SOURCE [options]",
		Description: `SOURCE is an OpenAPI or Swagger file ("-" for standard input), a Tangram
manifest package or a graph file. Calls are read-only until you allow more.

  tangram-gen actions openapi.yaml
  tangram-gen call openapi.yaml Orders.Get --input-json '{"id": "o1"}'
  tangram-gen generate openapi.yaml --go ./shop`,
		Commands: []*cli.Command{
			generateCommand(con), validateCommand(con), buildCommand(con),
			inspectCommand(con), actionsCommand(con), callCommand(con), mcpCommand(con),
		},
		Flags:  []cli.Flag{jsonFlag(), &cli.BoolFlag{Name: "version", Usage: "print the version", DisableDefaultText: true}},
		Action: func(c *cli.Context) error { return withoutCommand(con, c) },

		Writer:                    &con.help,
		ErrWriter:                 con.stderr,
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
		DisableSliceFlagSeparator: true, // a pattern may hold a comma
	}
	finishCommands(app.Commands)
	return app
}

func finishCommands(commands []*cli.Command) {
	for _, command := range commands {
		command.Flags = append(command.Flags, jsonFlag())
		command.OnUsageError = usageError
		command.HideHelpCommand = true // a source may be named "help"
		for _, flag := range command.Flags {
			if toggle, ok := flag.(*cli.BoolFlag); ok {
				toggle.DisableDefaultText = true
			}
		}
		finishCommands(command.Subcommands)
	}
}

func withoutCommand(con *console, c *cli.Context) error {
	switch {
	case c.Bool("version"):
		return con.succeed(map[string]string{"version": version(), "protocol": "1"}, func(w io.Writer) {
			printf(w, "tangram-gen %s\n", version())
		})
	case c.Args().Present():
		var names []string
		for _, command := range c.App.VisibleCommands() {
			names = append(names, command.Name)
		}
		if nearest := ir.Nearest(c.Args().First(), names); nearest != "" {
			return invalidArguments("there is no command %q; did you mean %q?", c.Args().First(), nearest)
		}
		return invalidArguments("there is no command %q; use one of %s", c.Args().First(), strings.Join(names, ", "))
	}
	if err := cli.ShowAppHelp(c); err != nil {
		return err
	}
	printf(con.stderr, "%s\n", con.help.String())
	return invalidArguments("name a command")
}

// Package cli holds the commands of tangram-gen. Each has a file, which reads
// its flags, makes one call and prints the result.
package cli

import (
	"context"
	"errors"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A program is a console with tangram-gen's commands as its methods.
type program struct {
	console.Console
	cache *project.Cache[generated] // nil unless generate uses one
}

// textCommands print an envelope only when asked, because their output ends up in build logs or is a protocol.
var textCommands = []string{"init", "generate", "diff", "mcp"}

// Main runs tangram-gen as this process, and exits with its status.
func Main() {
	paceGC()
	console.Main(run)
}

// run is the whole program, apart from its process.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	con := &program{Console: console.Console{Stdin: stdin, Stdout: stdout, Stderr: stderr}}
	con.CompleteArgument = con.completeCall
	return con.Run(ctx, newApp(con), args, textCommands...)
}

func newApp(con *program) *cli.App {
	return &cli.App{
		Name:      "tangram-gen",
		Usage:     "typed, governed clients from OpenAPI documents and Tangram packages",
		UsageText: "tangram-gen COMMAND SOURCE [options]",
		Description: `SOURCE is an OpenAPI or Swagger file or URL ("-" for standard input), a
Tangram package or a file from "build". Calls only read until you allow more.

  tangram-gen actions openapi.yaml
  tangram-gen call openapi.yaml Orders.Get id=o1
  tangram-gen generate openapi.yaml --go ./shop`,
		Commands: []*cli.Command{
			generateCommand(con), validateCommand(con), buildCommand(con),
			inspectCommand(con), actionsCommand(con), callCommand(con),
			runCommand(con), openCommand(con), appCommand(con),
			diffCommand(con), mcpCommand(con), scriptCommand(con), applyCommand(con), probeCommand(con),
			searchCommand(con), mockCommand(con), skillCommand(con), verifyCommand(con),
			connectCommand(con), disconnectCommand(con), credentialCommand(con),
			initCommand(con), doctorCommand(con), schemaCommand(con),
		},
	}
}

// failure gives its code to an error from the packages below. One that has no
// type of its own is the fault of the arguments.
func (con *program) failure(c *cli.Context, err error) error {
	if invalid, ok := errtype.As[project.InvalidError](err); ok {
		con.ReportErrors(c, invalid.Source.Findings)
		return console.SourceFailure(invalid.Source)
	}
	switch {
	case errors.As(err, new(project.StaleError)):
		return &agent.Error{Code: tangram.CodeGraphStale, Message: err.Error()}
	case errors.As(err, new(project.OutputError)) && !errors.As(err, new(*gen.ConflictError)): // to Tangram, a file in the way is a bad argument
		return &agent.Error{Code: agent.CodeOutputFailed, Message: err.Error()}
	}
	return console.Invalid(err)
}

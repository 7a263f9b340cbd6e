// Command tangram-gen turns an OpenAPI document or a Tangram manifest package
// into governed clients, and calls the actions it describes.
package main

import (
	"context"
	"io"

	"github.com/urfave/cli/v2"

	shared "github.com/tangram-gen/tangram-gen/internal/console"
)

func main() { shared.Main(run) }

// run is the whole program, apart from its process.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) (status int) {
	con := newConsole(stdin, stdout, stderr)
	app := newApp(con)
	args = con.Prepare(app, args, textCommands...)
	return con.Run(ctx, app, args)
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
			inspectCommand(con), actionsCommand(con), callCommand(con),
			runCommand(con), openCommand(con), appCommand(con),
			diffCommand(con), mcpCommand(con),
			searchCommand(con), skillCommand(con), verifyCommand(con),
			connectCommand(con), disconnectCommand(con),
			initCommand(con), doctorCommand(con), schemaCommand(con),
		},
	}
	con.Finish(app)
	return app
}

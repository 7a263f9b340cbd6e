// Package gateway holds the commands of tangram-gateway. They are apart from
// those of tangram-gen, so that a go:generate line compiles no database.
package gateway

import (
	"context"
	"io"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent/script/engine"
	"github.com/tangram-gen/tangram-gen/internal/agent/script/wire"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

// Main runs tangram-gateway as this process, and exits with its status. Both programs also start it to run one script.
func Main() {
	if len(os.Args) == 2 && os.Args[1] == wire.Command {
		engine.Main()
	}
	console.Main(run)
}

// A program has the commands as its methods.
type program struct{ console.Console }

// run is the whole program, apart from its process.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	p := &program{console.Console{Stdin: stdin, Stdout: stdout, Stderr: stderr}}
	app := &cli.App{
		Name:      "tangram-gateway",
		Usage:     "let agents and sandboxes call APIs without holding a credential",
		UsageText: "tangram-gateway COMMAND [options]",
		Description: `  tangram-gateway connection add shop openapi.yaml --secret token=env:SHOP_TOKEN
  tangram-gateway grant add agent --connection shop --allow Orders.Create
  tangram-gateway exec agent -- ./my-agent
  tangram-gateway approval list`,
		Commands: []*cli.Command{
			p.serveCommand(), p.consoleCommand(), p.connectionCommand(), p.grantCommand(), p.tokenCommand(),
			p.approvalCommand(), p.allowanceCommand(), p.auditCommand(), p.execCommand(), p.keyCommand(),
		},
	}
	return p.Run(ctx, app, joinStoreFlags(args), "exec") // the output of exec is its child's
}

// joinStoreFlags lets the flags that every command has stand before the command, where a value would be taken for one.
func joinStoreFlags(args []string) []string {
	args = slices.Clone(args)
	for i := 0; i+1 < len(args) && args[i] != "--"; i++ {
		if args[i] == "--store" || args[i] == "--keys" {
			args = slices.Replace(args, i, i+2, args[i]+"="+args[i+1])
		}
	}
	return args
}

package cli

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/mock/server"
)

func mockCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "mock",
		Usage:     "serve the API on this machine, with made-up data",
		ArgsUsage: "SOURCE",
		Description: `  tangram-gen mock openapi.yaml --listen 127.0.0.1:4010
  tangram-gen mock openapi.yaml --data data.yaml --items 50
  tangram-gen mock openapi.yaml --seed 7 --faults rate-limit=0.1,drop=0.05`,
		Flags: sourceFlags(append(stateFlags(""),
			&cli.StringFlag{Name: "listen", Value: "127.0.0.1:4010", Usage: "listen at `HOST:PORT`, on loopback; port 0 is any free one"},
			&cli.Uint64Flag{Name: "seed", Usage: "make up other values and faults with another `NUMBER`"},
			&cli.StringFlag{Name: "faults", Usage: "spoil a share of the calls: a `LIST` such as rate-limit=0.1,error=0.1,drop=0.05,delay=0.2:500ms"},
			rehearseFlag(),
		)...),
		Action: con.mock,
	}
}

// mocks reports whether a command plays its source's server, for which it needs the samples of responses.
func mocks(c *cli.Context) bool { return c.Command.Name == "mock" || c.IsSet("rehearse") }

func (con *program) mock(c *cli.Context) error {
	args, err := console.Arguments(c, "SOURCE")
	if err != nil {
		return err
	}
	options := server.Options{Seed: c.Uint64("seed"), State: stateOptions(c)}
	if options.Faults, err = server.ParseFaults(c.String("faults")); err != nil {
		return console.InvalidArguments("--faults: %v", err)
	}
	source, err := con.load(c, args[0], onlyErrors)
	if err != nil {
		return err
	}
	recorder, err := con.openRehearsal(c)
	if err != nil {
		return err
	} else if recorder != nil {
		options.Observe = recorder.Observer(source.Graph)
	}
	handler, err := server.New(source.Graph, options)
	if err != nil {
		return console.Invalid(err)
	}
	listener, err := server.Listen(c.String("listen"))
	if err != nil {
		return console.InvalidArguments("--listen: %v", err)
	}
	defer func() { _ = listener.Close() }() // serving closes it too
	if err := saveRehearsal(recorder); err != nil {
		return err
	}
	address := "http://" + listener.Addr().String()
	err = con.Succeed(map[string]any{"address": address}, func(w io.Writer) {
		console.Printf(w, "The mock of %s is at %s. Ctrl-C stops it.\n", source.Graph.Name, address)
	})
	if err != nil {
		return err
	}
	return endRehearsal(recorder, handler.Serve(c.Context, listener))
}

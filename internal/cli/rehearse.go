package cli

import (
	"context"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/mock/rehearsal"
	"github.com/tangram-gen/tangram-gen/internal/mock/server"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const rehearsalCategory = "Rehearsing:"

func rehearseFlag() cli.Flag {
	return &cli.StringFlag{
		Category: rehearsalCategory, Name: "rehearse", TakesFile: true,
		Usage: "allow every call, answer it from the mock, and keep in `FILE` the least policy that lets the run pass",
	}
}

// rehearsalFlags go with [agentFlags].
func rehearsalFlags() []cli.Flag { return append([]cli.Flag{rehearseFlag()}, stageFlags()...) }

// stageFlags set up the mock of an agent's rehearsal, as they do that of the command mock.
func stageFlags() []cli.Flag {
	return append(stateFlags(rehearsalCategory),
		&cli.Uint64Flag{Category: rehearsalCategory, Name: "seed", Usage: "make up other values with another `NUMBER`"},
	)
}

// openRehearsal checks the file of --rehearse, and leaves it as it is. It returns nil without the flag.
func (con *program) openRehearsal(c *cli.Context) (*rehearsal.Recorder, error) {
	if !c.IsSet("rehearse") {
		return nil, nil
	}
	recorder, err := rehearsal.Open(c.String("rehearse"), func(err error) { con.Say("%v", err) })
	if err != nil {
		return nil, console.InvalidArguments("--rehearse: %v", err)
	}
	return recorder, nil
}

// saveRehearsal fails unless the file holds the whole run so far. The recorder may be nil.
func saveRehearsal(recorder *rehearsal.Recorder) *agent.Error {
	if recorder == nil {
		return nil
	}
	if err := recorder.Save(); err != nil {
		return agent.Errorf(agent.CodeOutputFailed, "%v", err)
	}
	return nil
}

// endRehearsal returns the error of a server that has stopped, or else that of its rehearsal.
func endRehearsal(recorder *rehearsal.Recorder, err error) error {
	if unsaved := saveRehearsal(recorder); err == nil && unsaved != nil {
		return unsaved
	}
	return err
}

// rehearsedConnections takes the place of [program.connectionsOf]. It reads no flag that leads to a server or a credential.
func (con *program) rehearsedConnections(c *cli.Context, layer *agentLayer, audit []tangram.Option) (connections []agent.Connection, err error) {
	if layer.rehearsal, err = con.openRehearsal(c); err != nil {
		return nil, err
	}
	for _, api := range layer.apis {
		g, _, err := api.Open()
		if err != nil {
			return nil, err
		}
		mock, err := server.New(g, server.Options{Seed: c.Uint64("seed"), State: stateOptions(c), Observe: layer.rehearsal.Observer(g)})
		if err != nil {
			return nil, console.Invalid(err)
		}
		grant := rehearsal.Grant(g)
		api.Open = func() (*ir.Graph, *ir.Grant, error) { return g, grant, nil }
		api.Options, api.account, api.adjusted = slices.Concat(rehearsal.Options(g, mock), audit), account{}, true
		connections = append(connections, api.Connection)
	}
	if err := layer.leaveHome(); err != nil {
		return nil, agent.Errorf(agent.CodeOutputFailed, "the rehearsal needs a temporary folder: %v", err)
	}
	if err := saveRehearsal(layer.rehearsal); err != nil {
		return nil, err
	}
	con.Say("this is a rehearsal: a mock answers every call, and %s gets the policy that they need", c.String("rehearse"))
	for _, flag := range agentFlags() {
		if name := flag.Names()[0]; c.IsSet(name) && isForRealRuns(flag) {
			con.Say("a rehearsal ignores --%s", name)
		}
	}
	return connections, nil
}

func isForRealRuns(flag cli.Flag) bool {
	category := flag.(cli.CategorizableFlag).GetCategory()
	return category == console.PolicyCategory || category == connectionCategory && !slices.Contains([]string{"files", "audit-path"}, flag.Names()[0])
}

// leaveHome gives the process an empty home until the layer is closed. So it finds no real plan, and
// its own plans and journals, which hold the mock's ids, are never taken for real ones.
func (l *agentLayer) leaveHome() error {
	const variable = "TANGRAM_HOME"
	dir, err := os.MkdirTemp("", "tangram-rehearsal-")
	if err != nil {
		return err
	}
	was := os.Getenv(variable)
	l.closers = append(l.closers, func() { _, _ = os.Setenv(variable, was), os.RemoveAll(dir) }) // nothing in it is worth a complaint
	return os.Setenv(variable, dir)
}

// rehearsed tells the recorder which action each request is for.
type rehearsed struct{ agent.Backend }

func (r rehearsed) Send(ctx context.Context, call agent.Call) (*tangram.Result, error) {
	return r.Backend.Send(rehearsal.WithCall(ctx, call.Target.Target, call.Input), call)
}

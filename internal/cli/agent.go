package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/mock/rehearsal"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// agentFlags are those of every command that calls its sources under a grant. [program.openAgent] reads them.
func agentFlags(own ...cli.Flag) []cli.Flag {
	return sourceFlags(slices.Concat(own, []cli.Flag{
		&cli.StringSliceFlag{Category: connectionCategory, Name: "backend", Usage: "send calls to `[NAME=]URL` instead of the source's server"},
		&cli.StringFlag{Category: connectionCategory, Name: "files", Usage: "let calls upload the files in `DIR`, and save new ones there"},
	}, signInFlags(connectionCategory), console.AgentPolicyFlags(), connectionFlags())...)
}

// An agentLayer is a command's sources, ready to be called.
type agentLayer struct {
	agent.Backend
	baseURL func(agent.Target) string
	apis    []*served
	closers []func()

	rehearsal *rehearsal.Recorder // nil in a real run
}

// openAgent opens some [NAME=]SOURCE arguments as the agentFlags say. The caller closes the result.
func (con *program) openAgent(c *cli.Context, sources ...string) (*agentLayer, error) {
	apis, err := con.openServed(c, sources)
	if err != nil {
		return nil, err
	}
	layer := &agentLayer{apis: apis}
	if err := con.connectAgent(c, layer); err != nil {
		layer.close()
		return nil, err
	}
	return layer, nil
}

func (con *program) connectAgent(c *cli.Context, layer *agentLayer) error {
	files, err := openFiles(c)
	if err != nil {
		return err
	}
	if files != nil {
		layer.closers = append(layer.closers, files.Close)
		for _, api := range layer.apis {
			api.Files, api.adjusted = files, true
		}
	}
	audit, closeAudit, err := con.openAudit(c)
	if err != nil {
		return err
	}
	layer.closers = append(layer.closers, closeAudit)
	if c.IsSet("rehearse") {
		connections, err := con.rehearsedConnections(c, layer, audit)
		local := agent.Local(connections...)
		layer.Backend, layer.baseURL = rehearsed{local}, local.BaseURL
		return err
	} else if flag := console.FirstSet(c, stageFlags()); flag != "" {
		return console.InvalidArguments("--%s needs --rehearse", flag)
	}
	connections, err := con.connectionsOf(c, layer.apis, audit)
	local := agent.Local(connections...)
	layer.Backend, layer.baseURL = local, local.BaseURL
	return err
}

func (l *agentLayer) close() {
	for _, closer := range l.closers {
		closer()
	}
}

func (con *program) connectionsOf(c *cli.Context, apis []*served, audit []tangram.Option) ([]agent.Connection, error) {
	for _, flag := range []string{"header", "server"} {
		if c.IsSet(flag) && len(apis) > 1 {
			return nil, console.InvalidArguments("--%s would apply to every source; serve the one that needs it by itself", flag)
		}
	}
	shared, err := connectionOptions(c)
	if err != nil {
		return nil, err
	}
	for _, api := range apis {
		api.Options = slices.Concat(shared, audit)
	}
	for _, backend := range c.StringSlice("backend") {
		name, address := cutName(backend)
		i := slices.IndexFunc(apis, func(api *served) bool { return api.answersTo(name) || name == "" && len(apis) == 1 })
		if i < 0 {
			return nil, console.InvalidArguments("--backend is NAME=URL, where NAME is one of %s", namesOfServed(apis))
		}
		apis[i].backend, apis[i].Options = address, append(apis[i].Options, tangram.WithBaseURL(address))
	}
	if err := con.signInServed(c, apis); err != nil {
		return nil, err
	}
	connections := make([]agent.Connection, len(apis))
	for i, api := range apis {
		if err := checkConnection(c, api); err != nil {
			return nil, err
		}
		connections[i] = api.Connection
	}
	return connections, nil
}

// checkConnection tells the operator of a bad option now, rather than the agent later.
func checkConnection(c *cli.Context, connection *served) (err error) {
	g := &ir.Graph{}
	if c.IsSet("server") || connection.account.profile != "" { // the only options that are checked against the graph
		g, _, err = connection.Open()
		if err != nil {
			return err
		}
	}
	if err := agent.NewClient(g, connection.Options...).Err(); err != nil {
		return console.InvalidArguments("%v", err)
	}
	return nil
}

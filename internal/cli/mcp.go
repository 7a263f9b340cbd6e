package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
)

// mcpTokenEnv holds the token that HTTP clients must present. It never goes upstream.
const mcpTokenEnv = "TANGRAM_GEN_MCP_TOKEN"

func mcpCommand(con *program) *cli.Command {
	const category = "Serving:"
	return &cli.Command{
		Name:      "mcp",
		Usage:     "serve actions to agents over MCP",
		ArgsUsage: "[NAME=]SOURCE...",
		Description: `Serves on standard input and output, or with --http. A SOURCE may also be a
folder from "generate --mcp", which is checked against its lock and keeps the
policy it was generated with. Credentials come from the environment variables
that "tangram-gen inspect SOURCE" lists.

  tangram-gen mcp openapi.yaml --allow Orders.Create
  tangram-gen mcp openapi.yaml --mode code --allow 'Orders.*'
  tangram-gen mcp shop=shop.yaml crm=crm.yaml --deny 'crm:Users.*'
  tangram-gen mcp ./shop-mcp --http 127.0.0.1:8931`,
		Flags: append(agentFlags(
			modeFlag(category, "mode"),
			&cli.StringFlag{Category: category, Name: "http", Usage: "serve streamable HTTP at `HOST:PORT`; clients present $" + mcpTokenEnv + ", which only loopback can do without"},
			&cli.StringSliceFlag{Category: category, Name: "allow-origin", Usage: "let web pages of `ORIGIN` call over HTTP"},
			&cli.IntFlag{Category: category, Name: "max-result-bytes", Value: mcp.DefaultResultBytes, Usage: "cut a result to `N` bytes of JSON"},
			&cli.UintFlag{Category: category, Name: "max-rate", Value: 100, Usage: "make calls wait beyond `N` a second; 0 for no limit"},
		), slices.Concat(callerFlags(), console.ScriptFlags(), rehearsalFlags())...),
		Before: func(*cli.Context) error {
			con.Envelopes = false // standard output carries only the protocol
			return nil
		},
		Action: con.mcp,
	}
}

func (con *program) mcp(c *cli.Context) error {
	opts := mcp.Options{Version: console.Version(), ResultBytes: c.Int("max-result-bytes"), Rate: float64(c.Uint("max-rate"))}
	if opts.ResultBytes < agent.MinResultBytes {
		return console.InvalidArguments("--max-result-bytes is at least %d", agent.MinResultBytes)
	}
	if _, err := console.Arguments(c, "SOURCE"); !c.Args().Present() {
		return err
	}
	for _, arg := range c.Args().Slice() {
		if _, path := cutName(arg); path == "-" && !c.IsSet("http") {
			return console.InvalidArguments("standard input carries the protocol; name a file, or serve with --http")
		}
	}
	if flag := console.FirstSet(c, callerFlags()); flag != "" && !c.IsSet("http") {
		return console.InvalidArguments("--%s needs --http", flag)
	}
	limits, err := console.ScriptLimits(c)
	if err != nil {
		return err
	}
	layer, err := con.openAgent(c, c.Args().Slice()...)
	if err != nil {
		return err
	}
	defer layer.close()
	defs, err := definitionsOf(c, layer.apis)
	if err != nil {
		return err
	}
	if len(defs.Tools) == 0 {
		console.Printf(con.Stderr, "tangram-gen: the policy leaves no tool to offer; allow some actions with --allow\n")
	}
	con.mentionLikelyReads(layer.apis)
	opts.Scripts = mcp.Scripts{Engine: newEngine(), Limits: limits, Host: layer.planHost()}
	server := mcp.New(defs, layer.Backend, opts)
	if c.IsSet("http") {
		return endRehearsal(layer.rehearsal, con.serveHTTP(c, server))
	}
	if console.IsTerminal(con.Stdin) {
		console.Printf(con.Stderr, "tangram-gen: waiting for an MCP client on standard input; register this command with your agent's host\n")
	}
	if err := server.ServeStdio(c.Context, con.Stdin, con.Stdout); err != nil {
		return console.InvalidArguments("the session with the client broke: %v", err)
	}
	return endRehearsal(layer.rehearsal, nil)
}

// definitionsOf reads no graph where a folder's own definitions will do.
func definitionsOf(c *cli.Context, apis []*served) (*toolset.Definitions, error) {
	mode := toolset.Mode(c.String("mode"))
	if stored := apis[0].stored; len(apis) == 1 && stored != nil {
		if !c.IsSet("mode") {
			mode = stored.Mode
		}
		if mode == stored.Mode && !apis[0].adjusted {
			return stored, nil
		}
	}
	sources := make([]toolset.Source, len(apis))
	for i, api := range apis {
		g, grant, err := api.Open()
		if err != nil {
			return nil, err
		}
		sources[i] = toolset.Source{Graph: g, Grant: grant, Files: api.Files != nil}
	}
	return toolset.Define(sources, mode), nil
}

// mentionLikelyReads tells the operator of the reads that get no tool, since no refusal will.
func (con *program) mentionLikelyReads(apis []*served) {
	for _, api := range apis {
		if api.stored != nil {
			continue // generate has said so
		}
		g, grant, _ := api.Open() // a source's is loaded already
		refused := 0
		for t := range g.Targets() {
			if t.Action.LikelyRead && grant.Rule(t).Decision == "" {
				refused++
			}
		}
		if refused > 0 {
			console.Printf(con.Stderr, "tangram-gen: %s has %s that the policy refuses; `tangram-gen inspect` lists them, and --accept-likely-reads allows them\n",
				api.name, console.Count(refused, "likely read"))
		}
	}
}

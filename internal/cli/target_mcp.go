package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
)

const modeUsage = "offer a tool for each action, or a catalog to search: `MODE` is tools, catalog or auto"

func generateMCP(g *ir.Graph, r request) (gen.Output, error) {
	files, err := mcp.Generate(g, mcp.Options{Mode: r.mcpMode, Policy: r.policy, Shared: r.shared})
	return r.output(files), err
}

func modeOf(c *cli.Context, flag string) (mcp.Mode, error) {
	mode, ok := mcp.ParseMode(c.String(flag))
	if !ok {
		return "", console.InvalidArguments("--%s is tools, catalog or auto, not %q", flag, mode)
	}
	return mode, nil
}

package cli

import (
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A target is one kind of output. Its name is also its flag and its folder under --out.
type target struct {
	name     string
	usage    string
	generate func(*ir.Graph, request) (gen.Output, error)
}

var targets = []target{
	{"go", "write a Go client to `DIR`", generateGo},
	{"python", "write a Python client to `DIR`", generatePython},
	{"typescript", "write a TypeScript client to `DIR`", generateTypeScript},
	{"mcp", "write MCP definitions to `DIR`", generateMCP},
	{"skill", "write an agent skill to `DIR`, whose name is the skill's", generateSkill},
}

// A request asks for one target in one folder.
type request struct {
	target
	dir           string
	underOut      bool   // dir was derived from --out
	name          string // as the user spelt it; the default is the graph's
	policy        ir.Policy
	importRuntime bool
	bare          bool // the sources alone, for an existing project
	goModule      string
	goTypes       golang.OwnTypes
	skillBackends []string
	skillFiles    string
	goRuntime     string // the import path of a copy that clients share
	mcpMode       mcp.Mode
	shared        *gen.Shared
}

const targetCategory = "What to write:"

func folderFlags() (flags []cli.Flag) {
	for _, t := range targets {
		flags = append(flags, &cli.StringFlag{Category: targetCategory, Name: t.name, Usage: t.usage})
	}
	return flags
}

func targetFlags() []cli.Flag {
	const category = targetCategory
	return append(folderFlags(),
		&cli.StringFlag{Category: category, Name: "out", Usage: "write every target, each in a folder of its own under `DIR`"},
		&cli.StringFlag{Category: category, Name: "runtime", Value: "copy", Usage: "`copy` the runtime beside each client, or import the installed one"},
		&cli.BoolFlag{Category: category, Name: "bare", Usage: "write a Python or TypeScript client as sources alone, for a folder of an existing project"},
		&cli.StringFlag{Category: category, Name: "go-module", Usage: "the Go client's import `PATH`", DefaultText: "from the enclosing go.mod"},
		skillBackendFlag(category),
		skillFilesFlag(category),
		&cli.StringFlag{Category: category, Name: "mcp-mode", Value: string(mcp.Auto), Usage: modeUsage},
	)
}

func requestsOf(c *cli.Context) ([]request, error) {
	runtime := c.String("runtime")
	if runtime != "copy" && runtime != "import" {
		return nil, console.InvalidArguments("--runtime is copy or import, not %q", runtime)
	}
	mode, err := modeOf(c, "mcp-mode")
	if err != nil {
		return nil, err
	}
	var requests []request
	var flags []string
	for _, t := range targets {
		r := request{
			target: t, dir: c.String(t.name), name: c.String("name"), policy: console.PolicyOf(c),
			importRuntime: runtime == "import", goModule: c.String("go-module"), skillBackends: c.StringSlice("skill-backend"), mcpMode: mode,
			bare: c.Bool("bare"), skillFiles: c.String("skill-files"),
		}
		if r.dir == "" && c.String("out") != "" {
			r.dir, r.underOut = filepath.Join(c.String("out"), t.name), true
		}
		if flags = append(flags, "--"+t.name); r.dir != "" {
			requests = append(requests, r)
		}
	}
	if len(requests) == 0 {
		return nil, console.InvalidArguments("say what to write: give a folder to %s or --out", strings.Join(flags, ", "))
	}
	return requests, nil
}

// produce runs the back ends side by side.
func produce(g *ir.Graph, requests []request) ([]gen.Output, error) {
	outputs, shared := make([]gen.Output, len(requests)), new(gen.Shared)
	var group errgroup.Group
	for i, r := range requests {
		r.shared = shared
		group.Go(func() (err error) {
			if outputs[i], err = r.generate(g, r); err != nil {
				return console.InvalidArguments("--%s: %v", r.target.name, err)
			}
			return nil
		})
	}
	return outputs, group.Wait()
}

func (r request) output(files []gen.File) gen.Output {
	return gen.Output{Dir: r.dir, Target: r.target.name, Files: files}
}

package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	genmcp "github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/toolset"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A served is one source of a command that has [agentFlags].
type served struct {
	agent.Connection
	path     string
	name     string               // its graph's
	given    string               // its name as the user spelt it
	stored   *toolset.Definitions // a generated folder's
	tracer   *loader.Tracer       // a bare document's
	account  account
	backend  string // that the flags give it
	adjusted bool   // flags have made those out of date
}

func (s *served) answersTo(name string) bool {
	return name != "" && (name == s.name || name == s.given)
}

func namesOfServed(apis []*served) string {
	names := make([]string, len(apis))
	for i, api := range apis {
		names[i] = api.name
	}
	return strings.Join(names, ", ")
}

// cutName splits [NAME=]VALUE. A path or a URL that holds "=" has more before it than a name can.
func cutName(arg string) (name, value string) {
	name, value, found := strings.Cut(arg, "=")
	plain := func(r rune) bool {
		return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
	}
	if !found || name == "" || strings.TrimFunc(name, plain) != "" {
		return "", arg
	}
	return name, value
}

func (con *program) openServed(c *cli.Context, args []string) ([]*served, error) {
	var apis []*served
	for _, arg := range args {
		api := &served{path: arg}
		if _, err := os.Stat(arg); err != nil {
			api.given, api.path = cutName(arg)
		}
		apis = append(apis, api)
	}
	if err := checkSourceFlags(c, apis); err != nil {
		return nil, err
	}
	for i, api := range apis {
		api.given = cmp.Or(api.given, c.String("name"))
		open := func(c *cli.Context, api *served) error { return con.openSource(c, api, len(apis) > 1) }
		if gen.IsMCPFolder(api.path) && !c.IsSet("config") {
			open = openFolder
		}
		if err := open(c, api); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(apis[:i], func(other *served) bool { return other.name == api.name }) {
			return nil, console.InvalidArguments("two sources are named %s; name one with NAME=%s", api.name, api.path)
		}
	}
	return apis, con.applyPolicy(console.PolicyOf(c), apis)
}

// checkSourceFlags makes sure that each pattern which changes how a source is read has one source to change.
func checkSourceFlags(c *cli.Context, apis []*served) error {
	for _, flag := range []string{"name", "credential-param", "overlay"} {
		if c.IsSet(flag) && len(apis) > 1 {
			return console.InvalidArguments("--%s is for a single source; write NAME=SOURCE, or serve a folder from `generate --mcp --%s`", flag, flag)
		}
	}
	for _, api := range apis {
		if c.Bool("accept-likely-reads") && gen.IsMCPFolder(api.path) {
			return console.InvalidArguments("--accept-likely-reads cannot change the generated folder %s; generate it again with that flag", api.path)
		}
	}
	for _, flag := range []string{"include", "exclude", "effect", "credential-param", "overlay"} {
		for _, value := range c.StringSlice(flag) {
			i := slices.IndexFunc(apis, func(api *served) bool { return len(apis) == 1 || strings.HasPrefix(value, api.given+":") })
			if i < 0 {
				return console.InvalidArguments("--%s %s must say which source it is for: write NAME=SOURCE, and start the pattern with NAME:", flag, value)
			}
			if gen.IsMCPFolder(apis[i].path) {
				return console.InvalidArguments("--%s cannot change the generated folder %s; generate it again with that flag, or narrow it with --deny", flag, apis[i].path)
			}
		}
	}
	return nil
}

func (con *program) openSource(c *cli.Context, api *served, oneOfSeveral bool) error {
	opts, err := con.LoaderOptions(c)
	if err != nil {
		return err
	}
	opts.Name = api.given
	if oneOfSeveral {
		narrowTo(&opts, api.given+":")
	}
	source, err := con.loadWith(c, api.path, opts, onlyErrors)
	if err != nil {
		return err
	}
	g, policy := source.Graph, console.PolicyOf(c)
	api.account, api.tracer = accountOf(c, api.path, api.given), source.Tracer
	console.SetStored(c, nil)                                          // a skill's scopes are not for the other sources
	if clashes := ir.CheckPins(policy.Scopes, nil); len(clashes) > 0 { // each configured source has scopes of its own
		return console.InvalidArguments("%s: %s", g.Name, clashes[0].Message)
	}
	grant := g.Grant(policy)
	api.name, api.Open = g.Name, func() (*ir.Graph, *ir.Grant, error) { return g, grant, nil }
	return nil
}

// narrowTo keeps the patterns that start with one source's prefix.
func narrowTo(opts *loader.Options, prefix string) {
	own := func(patterns ...string) (kept []string) {
		for _, pattern := range patterns {
			if rest, ok := strings.CutPrefix(pattern, prefix); ok {
				kept = append(kept, rest)
			}
		}
		return kept
	}
	rules := opts.Effects
	opts.Include, opts.Exclude, opts.Effects = own(opts.Include...), own(opts.Exclude...), nil
	for _, rule := range rules {
		for _, pattern := range own(rule.Pattern) {
			opts.Effects = append(opts.Effects, loader.EffectRule{Pattern: pattern, Effect: rule.Effect})
		}
	}
}

func openFolder(_ *cli.Context, api *served) error {
	folder, err := gen.OpenAgentFolder(api.path)
	if err != nil {
		return agent.Errorf(tangram.CodeGraphStale, "%v", err)
	}
	index, err := genmcp.ReadIndex(api.path)
	if err != nil {
		return agent.Errorf(tangram.CodeGraphStale, "%v", err)
	}
	api.name, api.stored = cmp.Or(strings.ToLower(strings.ReplaceAll(api.given, "_", "-")), index.API), &index.Definitions
	api.adjusted, api.account = api.name != index.API, newAccount(folder.Profile(), api.path)
	var g *ir.Graph
	decode := sync.OnceValues(func() (policy *gen.AgentPolicy, err error) {
		g, policy, err = folder.Decode()
		if err == nil {
			g.Name = api.name
		}
		return policy, err
	})
	api.Open = func() (*ir.Graph, *ir.Grant, error) {
		policy, err := decode()
		if err != nil {
			return nil, nil, agent.Errorf(tangram.CodeGraphInvalid, "%v", err)
		}
		return g, &policy.Grant, nil
	}
	return nil
}

// applyPolicy narrows the folders' grants, and refuses what the policy names if no source has it.
func (con *program) applyPolicy(policy ir.Policy, apis []*served) error {
	if policy.IsZero() {
		return nil // a folder's graph can wait
	}
	var graphs []*ir.Graph
	for _, api := range apis {
		g, grant, err := api.Open()
		if err != nil {
			return err
		}
		if err := g.CheckWidening(policy.Giving()...); err != nil {
			return console.InvalidArguments("%v", err)
		}
		graphs = append(graphs, g)
		if api.stored == nil {
			continue
		}
		if err := grant.Narrow(g, policy); err != nil {
			return console.InvalidArguments("%s: %v; generate the folder again with that flag", api.path, err)
		}
		api.adjusted = api.adjusted || policy.Denies() || len(policy.Scopes) > 0
	}
	return con.ReviewPolicy(policy, graphs...)
}

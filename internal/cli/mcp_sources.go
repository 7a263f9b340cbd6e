package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	mcpserver "github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

// codeFolderStale is Tangram's code for generated output that does not match its lock.
const codeFolderStale = "capability_graph_stale"

// A served is one argument of the mcp command.
type served struct {
	mcpserver.Connection
	path     string
	name     string           // its graph's
	given    string           // its name as the user spelt it
	stored   *mcp.Definitions // a generated folder's
	adjusted bool             // flags have made those out of date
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

func (con *program) openServed(c *cli.Context) ([]*served, error) {
	if _, err := console.Arguments(c, "SOURCE"); !c.Args().Present() {
		return nil, err
	}
	var apis []*served
	for _, arg := range c.Args().Slice() {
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
		open := con.openSource
		if mcp.IsFolder(api.path) && !c.IsSet("config") {
			open = openFolder
		}
		if err := open(c, api); err != nil {
			return nil, err
		}
		if slices.ContainsFunc(apis[:i], func(other *served) bool { return other.name == api.name }) {
			return nil, console.InvalidArguments("two sources are named %s; name one with NAME=%s", api.name, api.path)
		}
	}
	return apis, applyPolicy(console.PolicyOf(c), apis)
}

// checkSourceFlags makes sure that each pattern which changes how a source is read has one source to change.
func checkSourceFlags(c *cli.Context, apis []*served) error {
	for _, flag := range []string{"name", "credential-param", "overlay"} {
		if c.IsSet(flag) && len(apis) > 1 {
			return console.InvalidArguments("--%s is for a single source; write NAME=SOURCE, or serve a folder from `generate --mcp --%s`", flag, flag)
		}
	}
	for _, api := range apis {
		if c.Bool("accept-likely-reads") && mcp.IsFolder(api.path) {
			return console.InvalidArguments("--accept-likely-reads cannot change the generated folder %s; generate it again with that flag", api.path)
		}
	}
	for _, flag := range []string{"include", "exclude", "effect", "credential-param", "overlay"} {
		for _, value := range c.StringSlice(flag) {
			i := slices.IndexFunc(apis, func(api *served) bool { return len(apis) == 1 || strings.HasPrefix(value, api.given+":") })
			if i < 0 {
				return console.InvalidArguments("--%s %s must say which source it is for: write NAME=SOURCE, and start the pattern with NAME:", flag, value)
			}
			if mcp.IsFolder(apis[i].path) {
				return console.InvalidArguments("--%s cannot change the generated folder %s; generate it again with that flag, or narrow it with --deny", flag, apis[i].path)
			}
		}
	}
	return nil
}

func (con *program) openSource(c *cli.Context, api *served) error {
	if api.path == "-" && !c.IsSet("http") {
		return console.InvalidArguments("standard input carries the protocol; name a file, or serve with --http")
	}
	opts, err := con.LoaderOptions(c)
	if err != nil {
		return err
	}
	if opts.Name = api.given; c.NArg() > 1 {
		narrowTo(&opts, api.given+":")
	}
	source, err := con.loadWith(c, api.path, opts, onlyErrors)
	if err != nil {
		return err
	}
	api.name, api.Graph = source.Graph.Name, func() (*ir.Graph, error) { return source.Graph, nil }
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
	folder, err := mcp.Open(api.path)
	if err != nil {
		return &console.Failure{Code: codeFolderStale, Message: err.Error()}
	}
	api.name, api.stored, api.Grants = folder.API, folder.Definitions, folder.Grants
	if api.given != "" {
		api.name = strings.ToLower(strings.ReplaceAll(api.given, "_", "-"))
	}
	api.adjusted = api.name != folder.API
	api.Graph = func() (*ir.Graph, error) {
		g, err := folder.Graph()
		if err != nil {
			return nil, &console.Failure{Code: console.CodeGraphInvalid, Message: api.path + ": " + err.Error()}
		}
		named := *g
		named.Name = api.name
		return &named, nil
	}
	return nil
}

// applyPolicy gives each source its grants. A folder's are only ever narrowed.
func applyPolicy(policy ir.Policy, apis []*served) error {
	unmatched := slices.DeleteFunc(policy.Patterns(), func(pattern string) bool { return pattern == "*" })
	var graphs []*ir.Graph
	for _, api := range apis {
		if api.stored != nil && len(policy.Patterns()) == 0 {
			continue // its graph can wait
		}
		g, err := api.Graph()
		if err != nil {
			return err
		}
		graphs = append(graphs, g)
		unmatched = slices.DeleteFunc(unmatched, func(pattern string) bool { return g.CheckPatterns(pattern) == nil })
		if api.stored == nil {
			api.Grants = mcp.GrantsOf(g, policy)
		} else if err := api.narrow(g, policy); err != nil {
			return err
		}
	}
	if len(unmatched) == 0 {
		return nil
	}
	meant := max(0, slices.IndexFunc(graphs, func(g *ir.Graph) bool { return strings.HasPrefix(unmatched[0], g.Name+":") }))
	return console.CheckPolicy(graphs[meant], ir.Policy{Allow: unmatched})
}

func (s *served) narrow(g *ir.Graph, policy ir.Policy) error {
	for t := range g.Targets() {
		asked, stored := g.Grant(policy, t), s.Grants.Of(t)
		switch {
		case asked.Deny:
			s.Grants.Deny(t)
			s.adjusted = true
		case asked.Allow && stored.Decide(t.Action) == ir.Denied, asked.Reveal && !stored.Reveal, asked.Confirmed && !stored.Confirmed && t.Action.RequiresConfirmation:
			return console.InvalidArguments("a flag would widen the policy stored in %s, for %s; generate the folder again with that flag", s.path, t.Key())
		}
	}
	return nil
}

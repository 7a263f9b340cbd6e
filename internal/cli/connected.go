package cli

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func connectedFlag() cli.Flag {
	return &cli.BoolFlag{Category: connectionCategory, Name: "connected", Usage: "use the token that \"tangram-gen connect\" stored for a connector"}
}

func endpointFlag() cli.Flag {
	return &cli.StringFlag{Category: connectionCategory, Name: "endpoint", Usage: "replace a connector's endpoint by `URL`, if it lets you"}
}

func flagsNamed(flags []cli.Flag, names ...string) []cli.Flag {
	return slices.DeleteFunc(flags, func(f cli.Flag) bool { return !slices.Contains(names, f.Names()[0]) })
}

func notAConnector(g *ir.Graph) error {
	if g.Requirements.Backend == "connector" && len(g.Actions) > 0 {
		return console.InvalidArguments("a format 1 graph has no endpoint or authentication; give the package itself, or build it with --format 2")
	}
	return console.InvalidArguments("%s is not a Connector with an API; `tangram-gen inspect` names the variables for its credentials", g.Package.ID)
}

// openConnector returns a connector's store of tokens, and its provider as the flags reach it.
func openConnector(c *cli.Context, g *ir.Graph) (store *signin.Store, provider signin.Provider, err error) {
	if g.Connector == nil {
		return nil, provider, notAConnector(g)
	}
	config, err := tlsConfig(c)
	if err != nil {
		return nil, provider, err
	}
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true} // requests are an hour apart
	if c.Bool("proxy") {
		transport.Proxy = http.ProxyFromEnvironment
	}
	store, err = signin.Open(g)
	return store, signin.NewProvider(g, transport), console.Invalid(err)
}

func connectedOptions(c *cli.Context, g *ir.Graph) ([]tangram.Option, error) {
	store, provider, err := openConnector(c, g)
	if err != nil {
		return nil, err
	}
	opts, err := store.Options(c.Context, provider)
	if errors.Is(err, signin.ErrNotConnected) {
		return nil, console.InvalidArguments("%s is not connected; run `tangram-gen connect` on it, with --oauth or --token", g.Package.ID)
	}
	return opts, console.Invalid(err)
}

// connectorOptions are those of call's --connected and --endpoint.
func connectorOptions(c *cli.Context, g *ir.Graph) (opts []tangram.Option, err error) {
	switch {
	case c.IsSet("backend") && (c.Bool("connected") || c.IsSet("endpoint")):
		return nil, console.InvalidArguments("--backend excludes --connected and --endpoint; a connected call takes --endpoint")
	case !c.IsSet("endpoint"):
	case g.Connector == nil:
		return nil, notAConnector(g)
	case !g.Connector.Overridable:
		return nil, console.InvalidArguments("%s does not let its endpoint be replaced; set endpointOverridable in api/spec.pkl", g.Package.ID)
	default:
		opts = append(opts, tangram.WithBaseURL(c.String("endpoint")))
	}
	if !c.Bool("connected") {
		return opts, nil
	}
	connected, err := connectedOptions(c, g)
	return append(opts, connected...), err
}

// endpointOf returns what the envelope of a connected call says of where it went.
func endpointOf(c *cli.Context, g *ir.Graph) string {
	if !c.Bool("connected") {
		return ""
	}
	if c.IsSet("endpoint") || len(g.Servers) == 0 {
		return c.String("endpoint")
	}
	return g.Servers[0].URL
}

// forBackend lets a stand-in on loopback be called without the OAuth values, as it can in Tangram.
func forBackend(g *ir.Graph, backend string) *ir.Connector {
	u, err := url.Parse(backend)
	if g.Connector == nil || err != nil || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
		return g.Connector
	}
	relaxed := *g.Connector
	relaxed.Values = slices.Clone(relaxed.Values)
	for i, v := range relaxed.Values {
		declared := g.Requirements.Settings
		if v.Secret {
			declared = g.Requirements.Secrets
		}
		relaxed.Values[i].Required = slices.Contains(declared, ir.Requirement{Name: v.Name, Required: true})
	}
	return &relaxed
}

func connectServed(c *cli.Context, apis []*served) error {
	var last *ir.Graph
	connected := false
	for _, api := range apis {
		g, _, err := api.Open()
		if err != nil {
			return err
		}
		last = g
		if g.Connector == nil {
			continue
		}
		opts, err := connectedOptions(c, g)
		if err != nil {
			return err
		}
		api.Options, connected = append(api.Options, opts...), true
	}
	if !connected {
		return notAConnector(last)
	}
	return nil
}

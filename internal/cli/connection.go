package cli

import (
	"cmp"
	"crypto/tls"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/loopback"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/internal/tlsfiles"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const connectionCategory = "Reaching the API:"

// networkFlags say how any server is reached.
func networkFlags() []cli.Flag {
	return append(console.TLSFlags(connectionCategory),
		&cli.BoolFlag{Category: connectionCategory, Name: "proxy", Value: true, Usage: "honour HTTPS_PROXY, HTTP_PROXY and NO_PROXY; --proxy=false goes around them"},
	)
}

// connectionFlags say how calls are sent.
func connectionFlags() []cli.Flag {
	const category = connectionCategory
	return append(networkFlags(),
		&cli.StringSliceFlag{Category: category, Name: "server", Usage: "replace an operation's own server: `HOST=URL`"},
		&cli.StringSliceFlag{Category: category, Name: "header", Usage: "add a header: `'NAME: VALUE'`"},
		console.SecondsFlag(category, "timeout", 30, "give up after `SECONDS`"),
		console.Choice(cli.StringFlag{Category: category, Name: "error-bodies", Usage: "`show` or hide the body of a failed answer", DefaultText: "show, except for a manifest package"}, "show", "hide"),
		&cli.BoolFlag{Category: category, Name: "check-response", Usage: "fail if a response does not fit its schema"},
		&cli.StringFlag{Category: category, Name: "audit-path", Usage: "append a line of metadata for each call to `FILE`"},
	)
}

// connectionOptions turns connectionFlags, apart from the audit log, into options.
func connectionOptions(c *cli.Context) ([]tangram.Option, error) {
	config, err := tlsConfig(c)
	if err != nil {
		return nil, err
	}
	opts := []tangram.Option{
		tangram.WithEnvStore(secretref.Env{}),
		tangram.WithRefreshStore(signin.KeepRefreshToken),
		tangram.WithoutPrivateRedirects(),
		tangram.WithProxy(c.Bool("proxy")),
		tangram.WithTimeout(console.Seconds(c, "timeout")),
		tangram.WithTLSConfig(config),
	}
	if c.Bool("check-response") {
		opts = append(opts, tangram.WithResponseCheck())
	}
	if choice := c.String("error-bodies"); choice != "" {
		opts = append(opts, tangram.WithErrorBodies(choice == "show"))
	}
	for _, override := range c.StringSlice("server") {
		host, url, ok := strings.Cut(override, "=")
		if !ok {
			return nil, console.InvalidArguments("--server is HOST=URL; to replace the API's main server, use --backend")
		}
		opts = append(opts, tangram.WithServerURL(host, url))
	}
	for _, header := range c.StringSlice("header") {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, console.InvalidArguments("--header is 'NAME: VALUE', with a colon")
		}
		name = strings.TrimSpace(name)
		if strings.EqualFold(name, "Authorization") {
			return nil, console.InvalidArguments("other users can see a flag's value; put the credential in the variable that `tangram-gen inspect` names")
		}
		opts = append(opts, tangram.WithHeader(name, strings.TrimSpace(value)))
	}
	return opts, nil
}

// tlsConfig returns nil if no flag asks for one.
func tlsConfig(c *cli.Context) (*tls.Config, error) {
	return tlsConfigOf(signin.TLSFiles{Authorities: c.String("ca-cert"), Certificate: c.String("client-cert"), Key: c.String("client-key")})
}

func tlsConfigOf(files signin.TLSFiles) (*tls.Config, error) {
	if files == (signin.TLSFiles{}) {
		return nil, nil
	}
	config, err := tlsfiles.Client(files.Authorities, files.Certificate, files.Key)
	return config, console.Invalid(err)
}

// openAudit opens the log before anything is sent, so that no call goes
// unrecorded for want of a file. done warns if a line was lost all the same.
func (con *program) openAudit(c *cli.Context) (opts []tangram.Option, done func(), err error) {
	path := c.String("audit-path")
	if path == "" {
		return nil, func() {}, nil
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o755) // opening says what is wrong
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, console.InvalidArguments("--audit-path: %v", err)
	}
	log := tangram.NewAuditLog(file)
	return []tangram.Option{tangram.WithAudit(log.Record)}, func() {
		for _, err := range []error{log.Err(), file.Close()} {
			if err != nil {
				con.Say("the audit log is incomplete: %v", err)
			}
		}
	}, nil
}

func endpointFlag() cli.Flag {
	return &cli.StringFlag{Category: connectionCategory, Name: "endpoint", Usage: "replace a connector's endpoint by `URL`, if it lets you"}
}

func notAConnector(g *ir.Graph) error {
	if g.Requirements.Backend == "connector" && len(g.Actions) > 0 {
		return console.InvalidArguments("a format 1 graph has no endpoint or authentication; give the package itself, or build it with --format 2")
	}
	return console.InvalidArguments("%s is not a Connector with an API; name its server with --backend", g.Package.ID)
}

// accountOptions are those of call's --connected, --profile and --endpoint.
func (s *sending) accountOptions(g *ir.Graph) (opts []tangram.Option, err error) {
	c := s.c
	switch {
	case c.IsSet("backend") && (c.IsSet("endpoint") || g.Connector != nil && s.account.profile != ""):
		return nil, console.InvalidArguments("--backend excludes --endpoint, and a connector's sign-in; a connector's connected call takes --endpoint")
	case !c.IsSet("endpoint"):
	case g.Connector == nil:
		return nil, notAConnector(g)
	case !g.Connector.Overridable:
		return nil, console.InvalidArguments("%s does not let its endpoint be replaced; set endpointOverridable in api/spec.pkl", g.Package.ID)
	default:
		opts = append(opts, tangram.WithBaseURL(c.String("endpoint")))
	}
	stored, err := s.account.options(c, g, cmp.Or(c.String("endpoint"), c.String("backend")))
	return append(opts, stored...), err
}

// connectedEndpoint returns what the envelope of a connector's connected call says of where it went.
func (s *sending) connectedEndpoint() string {
	if s.account.profile == "" || s.graph.Connector == nil {
		return ""
	}
	return cmp.Or(s.c.String("endpoint"), s.account.stored(s.graph).BaseURL, firstServer(s.graph).URL)
}

// forBackend lets a stand-in on loopback be called without the OAuth values, as it can in Tangram.
func forBackend(g *ir.Graph, backend string) *ir.Connector {
	u, err := url.Parse(backend)
	if g.Connector == nil || err != nil || !loopback.Is(u.Hostname()) {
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

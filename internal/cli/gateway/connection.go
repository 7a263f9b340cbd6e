package gateway

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

func (p *program) connectionCommand() *cli.Command {
	return &cli.Command{Name: "connection", Usage: "add, list, check, search and remove the APIs that the gateway calls", Subcommands: append([]*cli.Command{
		onStore(&cli.Command{
			Name: "add", ArgsUsage: "NAME SOURCE", Usage: "store an API's graph, with references to its secrets", Flags: connectionFlags(),
			Description: `A secret's KEY is token, the name of one of the API's schemes, username,
password, client-id, client-secret, refresh-token, oauth-username,
oauth-password, private-key, webhook or old-webhook. Its value is never stored.
The gateway reads it at each call, and keeps a command's for five minutes.`,
		}, p.addConnection),
		onStore(&cli.Command{Name: "list", Usage: "list the connections", Flags: []cli.Flag{
			&cli.StringFlag{Name: "owner", Usage: "only those of `OWNER`"},
		}}, p.listConnections),
		onStore(&cli.Command{Name: "check", ArgsUsage: "[NAME...]", Usage: "read the secrets and try them on a read that needs them; exit 3 unless all are ready"}, p.checkConnections),
		onStore(&cli.Command{Name: "search", ArgsUsage: "QUERY", Usage: "find actions in all connections", Flags: []cli.Flag{
			&cli.UintFlag{Name: "limit", Value: 10, Usage: "show at most `N`"},
		}}, p.searchConnections),
		onStore(&cli.Command{Name: "remove", ArgsUsage: "NAME", Usage: "forget a connection with its events and accounts, and revoke its grants"}, p.removeConnection),
	}, p.accountCommands()...)}
}

func connectionFlags() []cli.Flag {
	const reach, secrets = "Reaching the API:", "Credentials:"
	return slices.Concat([]cli.Flag{
		&cli.StringFlag{Name: "owner", Usage: "record that the credentials are `OWNER`'s", DefaultText: "you"},
		&cli.BoolFlag{Name: "replace", Usage: "replace the connection of that name, and keep its grants"},
		&cli.StringFlag{Name: "probe", Usage: "check the connection by calling `REF`", DefaultText: "a read that needs the credential"},
		&cli.StringFlag{Name: "webhook", Usage: "take webhooks signed by `SCHEME`: standard, github or stripe"},
		&cli.StringSliceFlag{Category: secrets, Name: "secret", Usage: "where a secret is: `KEY=env:VAR`, KEY=file:PATH or KEY=exec:COMMAND"},
		&cli.StringSliceFlag{Category: secrets, Name: "scope", Usage: "the credential has, or OAuth is to ask for, `SCOPE`"},
		&cli.StringFlag{Category: secrets, Name: "token-url", Usage: "get OAuth tokens from `URL`", DefaultText: "the source's"},
		&cli.StringFlag{Category: reach, Name: "backend", Usage: "send calls to `URL` instead of the source's server"},
		&cli.StringSliceFlag{Category: reach, Name: "server", Usage: "replace an operation's own server: `HOST=URL`"},
		&cli.StringSliceFlag{Category: reach, Name: "setting", Usage: "one of a connector's settings: `NAME=VALUE`"},
		&cli.StringSliceFlag{Category: reach, Name: "header", Usage: "add a header that is no secret: `'NAME: VALUE'`"},
		&cli.StringSliceFlag{Category: reach, Name: "pass-header", Usage: "let callers set the header `NAME`"},
		&cli.BoolFlag{Category: reach, Name: "proxy", Value: true, Usage: "honour HTTPS_PROXY, HTTP_PROXY and NO_PROXY; --proxy=false goes around them"},
		console.Choice(cli.StringFlag{Category: reach, Name: "error-bodies", Usage: "`show` callers the body of an error, or hide it", DefaultText: "show, except for a manifest package"}, "show", "hide"),
	}, oauthFlags(secrets), perUserFlags(), console.TLSFlags(reach), console.ReadingFlags())
}

func (p *program) addConnection(s *session) error {
	c, err := connectionOf(s)
	if err != nil {
		return err
	}
	opts, err := p.LoaderOptions(s.Context)
	if err != nil {
		return err
	}
	source := loader.Open(s.ctx, s.args[1], opts)
	p.ReportErrors(s.Context, source.Findings)
	if source.Graph == nil {
		return console.SourceFailure(source)
	}
	c.ErrorBodies = s.String("error-bodies") == "show" || s.String("error-bodies") == "" && source.Graph.Provenance.Origin != ir.FromManifest
	if err := upstream.SealCommands(c, s.keys); err != nil {
		return err
	}
	err = upstream.Add(s.ctx, s.store, c, source.Graph, s.Bool("replace"))
	if errors.Is(err, store.ErrExists) {
		return console.InvalidArguments("there is a connection %s already; --replace replaces it and keeps its grants", c.Name)
	} else if errors.As(err, new(upstream.InvalidError)) {
		return console.InvalidArguments("%v", err)
	} else if err != nil {
		return err
	}
	if len(source.Scopes) > 0 {
		p.Say("warning: a connection holds no policy; to keep the skill's pins, rules and hidden fields, grant it with --needs %s", s.args[1])
	}
	return p.Succeed(map[string]any{"connection": c, "actions": len(source.Graph.Actions)}, func(w io.Writer) {
		console.Printf(w, "Added %s, with %s. Try it with `tangram-gateway connection check %s`.\n", c.Name, console.Count(len(source.Graph.Actions), "action"), c.Name)
		if c.PerUser != nil {
			console.Printf(w, "Its OAuth client needs the gateway's URL with %s as a redirect URI.\n", gateway.CallbackPath(c.Name))
		}
	})
}

func connectionOf(s *session) (*store.Connection, error) {
	c := &store.Connection{
		Name: s.args[0], Owner: cmp.Or(s.String("owner"), operator()), Backend: s.String("backend"), NoProxy: !s.Bool("proxy"),
		TokenURL: s.String("token-url"), Scopes: s.StringSlice("scope"), Probe: s.String("probe"), Webhook: s.String("webhook"),
		TokenRequest: tokenRequestOf(s),
	}
	if !regexp.MustCompile(`^[a-zA-Z0-9][\w.-]{0,62}$`).MatchString(c.Name) {
		return nil, console.InvalidArguments("a connection's name has up to 63 letters, digits, dots, hyphens and underscores, unlike %q", c.Name)
	}
	for flag, path := range map[string]*string{"ca-cert": &c.CACert, "client-cert": &c.ClientCert, "client-key": &c.ClientKey} {
		if s.String(flag) != "" {
			*path, _ = filepath.Abs(s.String(flag)) // reading it says what is wrong
		}
	}
	var errs [4]error
	c.Secrets, errs[0] = s.pairs("secret", "=", "KEY=env:VAR, KEY=file:PATH or KEY=exec:COMMAND")
	c.Servers, errs[1] = s.pairs("server", "=", "HOST=URL")
	c.Settings, errs[2] = s.pairs("setting", "=", "NAME=VALUE")
	c.Headers, errs[3] = s.pairs("header", ":", "'NAME: VALUE'")
	return c, cmp.Or(cmp.Or(errs[:]...), readHeaders(s, c), readPerUser(s, c))
}

func readHeaders(s *session, c *store.Connection) error {
	credential := regexp.MustCompile(`(?i)auth|cookie|api-?key|token|secret|password`)
	for _, name := range slices.Concat(slices.Collect(maps.Keys(c.Headers)), s.StringSlice("pass-header")) {
		if credential.MatchString(name) {
			return console.InvalidArguments("the header %s holds a credential, which only --secret gives; --credential-param makes a parameter one", name)
		}
	}
	for _, name := range s.StringSlice("pass-header") {
		if !ir.IsToken(name) || ir.IsReservedHeader(name) {
			return console.InvalidArguments("--pass-header %q is not a header that a caller can safely set", name)
		}
		c.PassHeaders = append(c.PassHeaders, http.CanonicalHeaderKey(name))
	}
	return nil
}

func (p *program) listConnections(s *session) error {
	connections, err := s.store.Connections(s.ctx)
	if err != nil {
		return err
	}
	connections = slices.DeleteFunc(connections, func(c store.Connection) bool { return s.IsSet("owner") && c.Owner != s.String("owner") })
	return p.Succeed(map[string]any{"connections": connections}, func(w io.Writer) {
		table(w, "There are no connections.", "NAME OWNER API BACKEND SECRETS", connections, func(c store.Connection) []string {
			return []string{c.Name, c.Owner, c.API, cmp.Or(c.Backend, "the source's"), strings.Join(slices.Sorted(maps.Keys(c.Secrets)), ", ")}
		})
	})
}

func (p *program) checkConnections(s *session) error {
	upstreams, err := s.upstreams(s.args...)
	if err != nil {
		return err
	}
	reports, ready := []upstream.Report{}, true
	for _, u := range upstreams {
		report := u.Check(s.ctx, slices.Collect(u.Graph.Targets()))
		reports, ready = append(reports, report), ready && report.State == upstream.Ready
	}
	err = p.Succeed(map[string]any{"ready": ready, "connections": reports}, func(w io.Writer) {
		for _, r := range reports {
			console.Printf(w, "%s: %s (%s)\n", r.Name, strings.ReplaceAll(r.State, "_", " "), probeSummary(r))
			printProblems(w, r.Problems)
		}
	})
	if err == nil && !ready {
		return console.ExitStatus(3)
	}
	return err
}

func probeSummary(r upstream.Report) string {
	switch {
	case r.Probe == "":
		return "nothing was called"
	case r.CredentialTested:
		return r.Probe + " accepted the credential"
	case r.State == upstream.Ready:
		return r.Probe + " was called, but no read was found that needs a credential"
	}
	return r.Probe + " was called"
}

func printProblems(w io.Writer, problems []upstream.Problem) {
	for _, problem := range problems {
		console.Printf(w, "  %s; %s\n", problem.Message, problem.Remedy)
	}
}

func (p *program) searchConnections(s *session) error {
	upstreams, err := s.upstreams()
	if err != nil {
		return err
	}
	var catalog agent.Catalog
	for _, u := range upstreams {
		catalog = append(catalog, agent.Access{API: u.API})
	}
	hits := catalog.Rank(s.args[0])
	hits = hits[:min(uint(len(hits)), s.Uint("limit"))]
	return p.Succeed(map[string]any{"results": hits}, func(w io.Writer) {
		table(w, "Nothing matches.", "CONNECTION ACTION EFFECT SUMMARY", hits, func(h agent.Hit) []string {
			return []string{h.API, h.Ref, string(h.Effect), h.Summary}
		})
	})
}

func (p *program) removeConnection(s *session) error {
	revoked, err := s.store.RemoveConnection(s.ctx, store.Operator{Name: operator()}, s.args[0])
	if err != nil {
		return ifNotFound(err, noConnection(s.args[0]))
	}
	return p.Succeed(map[string]any{"removed": s.args[0], "revokedGrants": revoked}, func(w io.Writer) {
		console.Printf(w, "Removed %s, and revoked %s.\n", s.args[0], console.Count(int(revoked), "grant"))
	})
}

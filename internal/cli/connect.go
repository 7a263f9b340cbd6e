package cli

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func connectCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "connect",
		Usage:     "sign in to an API, for --connected and --profile",
		ArgsUsage: "SOURCE",
		Description: `Does what the source's security schemes need, and asks only for the scopes of
the actions that the policy allows. With no flags it repeats the last sign-in.

A SECRET is - for a prompt or a line of standard input, or a reference:
env:NAME, file:PATH or exec:COMMAND.

  tangram-gen connect openapi.yaml --client-id ID --allow Orders.Create
  tangram-gen connect openapi.yaml --client-id ID --device --profile work
  tangram-gen connect openapi.yaml --token - < key.txt
  tangram-gen connect swagger.json --client-id ID --issuer https://git.test --backend https://git.test/api/v1`,
		Flags: sourceFlags(slices.Concat([]cli.Flag{
			profileFlag(""),
			&cli.StringFlag{Name: "backend", Aliases: []string{"endpoint"}, Usage: "sign in to the API at `URL` instead of the source's server"},
			&cli.StringSliceFlag{Name: "origin", Usage: "let the token go to `ORIGIN` too, for operations with a server of their own"},
			&cli.StringFlag{Name: "scheme", Usage: "sign in with the security scheme `NAME`"},
			&cli.StringFlag{Name: "token", Usage: "store a key or a token, which is a `SECRET`"},
			&cli.StringFlag{Name: "username", Usage: "the user's `NAME`, for the password grant or basic authentication"},
			&cli.StringFlag{Name: "password", Usage: "its password, a `SECRET`", DefaultText: "-"},
			&cli.StringFlag{Name: "tenant", Usage: "the `ID` that fills a connector's oauth.tenantId"},
		}, oauthFlags(), console.PolicyFlags(), networkFlags())...),
		Action: con.connect,
	}
}

// A signingIn is one run of the connect command.
type signingIn struct {
	*program
	signInSource
	c         *cli.Context
	transport http.RoundTripper
	secrets   *secretReader
	last      signin.Connection // the sign-in that is being replaced, if the source may use it
	repeats   bool              // the flags are those of last
}

func (con *program) connect(c *cli.Context) error {
	source, err := con.openSignInSource(c)
	if err != nil {
		return err
	}
	s := &signingIn{program: con, signInSource: source, c: c, secrets: &secretReader{program: con, c: c}}
	s.last, _ = s.store.Load() // one that cannot be used is replaced
	connection, err := s.run()
	if err != nil {
		return console.Invalid(err)
	}
	return s.report(connection)
}

func (s *signingIn) run() (signin.Connection, error) {
	if s.graph.Requirements.Backend == "connector" && s.graph.Connector == nil {
		return signin.Connection{}, notAConnector(s.graph)
	}
	if err := cmp.Or(s.secrets.checkFlags(), s.repeatLast()); err != nil {
		return signin.Connection{}, err
	}
	connection, err := s.destination()
	if err != nil {
		return connection, err
	}
	if s.transport, err = providerTransport(s.c, connection.TLS); err != nil {
		return connection, err
	}
	if s.graph.Connector != nil {
		return s.connectConnector(connection)
	}
	scheme, flow, err := s.chooseFlow()
	switch {
	case err != nil:
	case flow == "":
		err = s.readKey(&connection)
	default:
		err = s.runOAuth(&connection, scheme, flow)
	}
	if err != nil {
		return connection, err
	}
	return connection, s.store.Save(s.c.Context, connection)
}

// A sign-in remembers these flags. Giving one of the first kind starts afresh, and the others only adjust.
var (
	identifyingFlags = []string{
		"backend", "scheme", "username", "tenant", "oauth", "device", "flow", "client-id", "auth-method", "key-id", "audience", "resource",
		"issuer", "authorization-url", "token-url", "device-url", "revocation-url",
	}
	adjustingFlags = []string{"origin", "scope", "param", "callback-port"}
)

// repeatLast sets the flags of the last sign-in, so that the command which an error names needs none.
func (s *signingIn) repeatLast() error {
	if s.last.Token == "" || slices.ContainsFunc(identifyingFlags, s.c.IsSet) {
		return nil
	}
	s.repeats = true
	for _, name := range slices.Concat(identifyingFlags, adjustingFlags) {
		forKey := name == "backend" || name == "origin" || name == "scheme" && s.last.Flow == ""
		if s.c.IsSet(name) && name != "origin" || s.c.IsSet("token") && !forKey {
			continue
		}
		for _, value := range s.last.Settings[name] {
			if err := s.c.Set(name, value); err != nil {
				return console.InvalidArguments("%s has a bad --%s; give the flags again", s.store.Path(), name)
			}
		}
	}
	return nil
}

func (s *signingIn) settings() map[string][]string {
	settings := map[string][]string{}
	for _, name := range slices.Concat(identifyingFlags, adjustingFlags) {
		if _, isList := s.c.Value(name).(cli.StringSlice); isList && s.c.IsSet(name) {
			settings[name] = slices.Compact(s.c.StringSlice(name))
		} else if s.c.IsSet(name) {
			settings[name] = []string{s.c.String(name)}
		}
	}
	return settings
}

// destination returns a connection that says where its token may go.
func (s *signingIn) destination() (signin.Connection, error) {
	c := signin.Connection{BaseURL: cmp.Or(s.c.String("backend"), s.backend), Settings: s.settings(), Tenant: s.c.String("tenant")}
	if s.repeats {
		c.TLS = s.last.TLS
	}
	c.TLS = tlsFilesOf(s.c, c.TLS)
	origins := s.graph.SignInOrigins()
	switch server := firstServer(s.graph); {
	case c.BaseURL != "":
		if err := agent.NewClient(&ir.Graph{}, tangram.WithBaseURL(c.BaseURL)).Err(); err != nil {
			return c, console.InvalidArguments("--backend: %v", err)
		}
		c.Declared, origins = strings.Join(origins, " "), ir.Origins(c.BaseURL)
	case s.graph.Connector != nil:
	case len(origins) == 0 || server.Placeholder:
		return c, console.InvalidArguments("%s names no server to sign in to; give --backend URL", s.graph.Name)
	case (signin.Endpoints{TokenURL: server.URL}).Check() != nil:
		return c, console.InvalidArguments("the source's server is not https; to send it a token all the same, give it as --backend")
	}
	for _, origin := range s.c.StringSlice("origin") {
		if u, err := url.Parse(origin); err != nil || u.Host == "" || !strings.EqualFold(strings.TrimSuffix(origin, "/"), u.Scheme+"://"+u.Host) {
			return c, console.InvalidArguments("--origin is a scheme and a host, such as https://uploads.example.com")
		}
		if !slices.Contains(origins, signin.Origin(origin)) {
			origins = append(origins, signin.Origin(origin))
		}
	}
	c.Origins = strings.Join(origins, " ")
	return c, nil
}

func firstServer(g *ir.Graph) ir.Server {
	if len(g.Servers) == 0 {
		return ir.Server{}
	}
	return g.Servers[0]
}

func (s *signingIn) report(c signin.Connection) error {
	id := s.graph.Package.ID
	data := map[string]any{"connected": id, "mode": "token", "connection": s.store.Path()}
	if c.OAuth != nil {
		data = map[string]any{
			"connected": id, "mode": "oauth", "refreshToken": c.RefreshToken != "",
			"expiresAt": orNull(c.ExpiresAt), "tenant": orNull(c.Tenant), "grantedScope": orNull(c.Scope),
		}
	}
	if s.graph.Connector == nil || s.profile != ir.DefaultProfile { // otherwise the data is Tangram's
		data["connection"], data["profile"], data["origins"] = s.store.Path(), s.profile, strings.Fields(c.Origins)
		data["flow"], data["account"] = cmp.Or(string(c.Flow), "key"), orNull(c.Account)
	}
	if c.ExpiresAt != "" && !c.Renews() {
		s.Say("warning: the provider gave no refresh token, so this sign-in ends at %s; it may want a --scope or a --param for one", c.ExpiresAt)
	}
	return s.Succeed(data, func(w io.Writer) {
		who := ""
		if c.Account != "" {
			who = " as " + c.Account
		}
		console.Printf(w, "Connected %s; use it with %s\n", console.Printable(id+who), profileArgument(s.profile))
		console.Printf(w, "The token is in %s, and goes to %s\n", s.store.Path(), console.Printable(c.Origins))
	})
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// A signInSource is the argument of connect and disconnect.
type signInSource struct {
	graph   *ir.Graph
	store   *signin.Store
	profile string
	grant   *ir.Grant // nil if nothing states a policy
	backend string    // the base URL that a skill or the source's own address gives
}

// openSignInSource takes a generated folder's profile, grant and server as the defaults.
func (con *program) openSignInSource(c *cli.Context) (s signInSource, err error) {
	path, locked := c.Args().First(), ""
	if !c.IsSet("config") && (gen.IsSkill(path) || gen.IsMCPFolder(path)) {
		var policy *gen.AgentPolicy
		if s.graph, policy, err = gen.ReadAgentFolder(path); err != nil {
			return s, agent.Errorf(tangram.CodeGraphStale, "%v", err)
		}
		s.grant, s.backend, locked = &policy.Grant, policy.Backend, policy.Profile
	} else {
		source, err := con.loadArgument(c, onlyErrors)
		if err != nil {
			return s, err
		}
		s.graph, s.backend = source.Graph, serverBeside(path, source.Graph)
	}
	if policy := console.PolicyOf(c); !policy.IsZero() || c.IsSet("config") {
		if err := console.CheckPolicy(s.graph, policy); err != nil {
			return s, err
		}
		s.grant = s.graph.Grant(policy)
	}
	s.profile = cmp.Or(profileOf(c), locked, ir.DefaultProfile)
	s.store, err = signin.Open(s.graph, s.profile)
	return s, console.Invalid(err)
}

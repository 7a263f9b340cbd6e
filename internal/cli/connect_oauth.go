package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
)

const secretBasic, secretPost, keyJWT = "client_secret_basic", "client_secret_post", "private_key_jwt"

func oauthFlags() []cli.Flag {
	const category, where = "OAuth:", "Where the document is wrong or silent:"
	return []cli.Flag{
		&cli.BoolFlag{Category: category, Name: "oauth", Usage: "get a token from a provider, and never ask for a key"},
		&cli.BoolFlag{Category: category, Name: "device", Usage: "consent on any device, with a code; the same as --flow device"},
		console.Choice(cli.StringFlag{Category: category, Name: "flow", Usage: "the `FLOW`: code, device, password or client-credentials", DefaultText: "the first of those that the source has"}, flowNames...),
		&cli.StringFlag{Category: category, Name: "client-id", Usage: "the `ID` of your OAuth client"},
		&cli.StringFlag{Category: category, Name: "client-secret", Usage: "its `SECRET`, if it has one"},
		&cli.StringFlag{Category: category, Name: "private-key", Usage: "or its private key, by a `REFERENCE` such as file:key.pem"},
		&cli.StringFlag{Category: category, Name: "key-id", Usage: "the `ID` of that key, if the provider wants one"},
		console.Choice(cli.StringFlag{Category: category, Name: "auth-method", Usage: "prove the client by `METHOD`: " + secretBasic + ", " + secretPost + " or " + keyJWT}, secretBasic, secretPost, keyJWT),
		&cli.StringFlag{Category: category, Name: "audience", Usage: "ask for a token for `AUDIENCE`"},
		&cli.StringFlag{Category: category, Name: "resource", Usage: "ask for a token for the resource `URI`"},
		&cli.BoolFlag{Category: category, Name: "no-browser", Usage: "only print the URL to open; otherwise $BROWSER may name the browser"},
		&cli.IntFlag{Category: category, Name: "callback-port", Usage: "receive the answer on `PORT` of 127.0.0.1", DefaultText: "any free one"},
		console.SecondsFlag(category, "oauth-timeout", 300, "wait `SECONDS` for the answer"),
		&cli.StringFlag{Category: where, Name: "issuer", Usage: "find the endpoints in the metadata of the provider at `URL`"},
		&cli.StringFlag{Category: where, Name: "authorization-url", Usage: "the `URL` of the consent page"},
		&cli.StringFlag{Category: where, Name: "token-url", Usage: "the `URL` that gives tokens"},
		&cli.StringFlag{Category: where, Name: "device-url", Usage: "the `URL` that starts the device flow"},
		&cli.StringFlag{Category: where, Name: "revocation-url", Usage: "the `URL` at which disconnect revokes"},
		&cli.StringSliceFlag{Category: where, Name: "scope", Usage: "ask for `SCOPE`, and for none that is not given so"},
		&cli.StringSliceFlag{Category: where, Name: "param", Usage: "add `NAME=VALUE` to the consent page's query"},
	}
}

// The flows that connect runs, in the order in which it prefers them.
var (
	flowNames = []string{"code", "device", "password", "client-credentials"}
	flowKinds = []ir.FlowKind{ir.FlowCode, ir.FlowDevice, ir.FlowPassword, ir.FlowClient}
)

// schemes returns the graph's, or the one that --scheme names.
func (s *signingIn) schemes() []ir.Scheme {
	return slices.DeleteFunc(slices.Clone(s.graph.Schemes), func(scheme ir.Scheme) bool {
		return s.c.IsSet("scheme") && scheme.Name != s.c.String("scheme")
	})
}

// askedFlow returns the flow that the flags name, if any.
func (s *signingIn) askedFlow() ir.FlowKind {
	switch c := s.c; {
	case c.IsSet("flow"):
		return flowKinds[slices.Index(flowNames, c.String("flow"))]
	case c.Bool("device"):
		return ir.FlowDevice
	case c.IsSet("username") || c.IsSet("password"):
		return ir.FlowPassword
	}
	return ""
}

func (s *signingIn) checkFlowFlags() error {
	c := s.c
	switch forOAuth := console.FirstSet(c, oauthFlags()); {
	case c.IsSet("token") && (c.IsSet("username") || c.IsSet("password") || s.wantsOAuth()):
		return console.InvalidArguments("--token stores a secret as it is; leave it out, or leave out --%s", cmp.Or(forOAuth, "username and --password"))
	case c.Bool("device") && s.askedFlow() != ir.FlowDevice:
		return console.InvalidArguments("--device and --flow name different flows; give one")
	case c.IsSet("tenant"):
		return console.InvalidArguments("--tenant is for a connector; to choose a server, give --backend")
	case c.IsSet("scheme") && len(s.schemes()) == 0:
		var names []string
		for _, scheme := range s.graph.Schemes {
			names = append(names, scheme.Name)
		}
		return loader.NoSuch("security scheme", c.String("scheme"), names)
	}
	return nil
}

func (s *signingIn) wantsOAuth() bool {
	return slices.ContainsFunc([]string{
		"oauth", "device", "flow", "client-id", "client-secret", "private-key", "key-id", "auth-method", "audience", "resource", "scope", "param",
		"issuer", "authorization-url", "token-url", "device-url", "revocation-url",
	}, s.c.IsSet)
}

// chooseFlow returns an OAuth flow and the scheme that its token fills, or no flow if a key is to be asked for.
func (s *signingIn) chooseFlow() (scheme ir.Scheme, flow ir.FlowKind, err error) {
	if err := s.checkFlowFlags(); err != nil || s.c.IsSet("token") || s.repeats && s.last.Flow == "" && !s.wantsOAuth() {
		return scheme, "", err
	}
	asked, schemes := s.askedFlow(), s.schemes()
	for _, kind := range flowKinds {
		i := slices.IndexFunc(schemes, func(s ir.Scheme) bool { return declaresFlow(s, kind) })
		if i >= 0 && (asked == "" || asked == kind) {
			return schemes[i], kind, nil
		}
	}
	if !s.wantsOAuth() {
		return scheme, "", nil
	}
	if asked == "" && s.c.IsSet("token-url") && !s.c.IsSet("authorization-url") && !s.c.IsSet("issuer") && !slices.ContainsFunc(schemes, ir.Scheme.IsOAuth) {
		asked = ir.FlowClient
	}
	for _, fits := range []func(ir.Scheme) bool{ir.Scheme.IsOAuth, func(s ir.Scheme) bool { return s.Token }, func(ir.Scheme) bool { return s.c.IsSet("scheme") }} {
		if i := slices.IndexFunc(schemes, func(s ir.Scheme) bool { return fits(s) && s.Kind != ir.Basic && s.Signer == "" }); i >= 0 {
			return schemes[i], cmp.Or(asked, ir.FlowCode), nil
		}
	}
	if len(s.graph.Schemes) == 0 {
		return ir.Scheme{Name: "token", Kind: ir.Bearer, Token: true}, cmp.Or(asked, ir.FlowCode), nil
	}
	return scheme, "", console.InvalidArguments("%s has no scheme that plainly takes a token; name one with --scheme, or add one with --overlay", s.graph.Name)
}

// declaresFlow also reads a graph from before flows were kept, whose token URL was for client credentials.
func declaresFlow(s ir.Scheme, kind ir.FlowKind) bool {
	return s.Flow(kind).Kind != "" || s.DiscoveryURL != "" && len(s.Flows) == 0 || kind == ir.FlowClient && len(s.Flows) == 0 && s.TokenURL != ""
}

// setting returns a flag's value, or else that of the variable which a call would read.
func (s *signingIn) setting(flag, variable string) string {
	return cmp.Or(s.c.String(flag), strings.TrimSpace(os.Getenv(variable)))
}

func (s *signingIn) runOAuth(c *signin.Connection, scheme ir.Scheme, flow ir.FlowKind) error {
	stem := s.graph.SchemeEnv(scheme)
	o := &signin.OAuth{Transport: s.transport, Audience: s.setting("audience", stem+"_AUDIENCE"), Resource: s.setting("resource", stem+"_RESOURCE")}
	if o.ID = s.setting("client-id", stem+"_CLIENT_ID"); o.ID == "" && flow != ir.FlowPassword {
		return console.InvalidArguments("%s signs in with OAuth: register a client with its provider and give --client-id ID, or store a token that you have with --token -", s.graph.Name)
	}
	for _, param := range s.c.StringSlice("param") {
		name, value, ok := strings.Cut(param, "=")
		if !ok || name == "" {
			return console.InvalidArguments("--param is NAME=VALUE")
		}
		o.ConsentParams = append(o.ConsentParams, [2]string{name, value})
	}
	if err := signin.CheckConsentParams(o.ConsentParams); err != nil {
		return console.InvalidArguments("--param %v", err)
	}
	var err error
	if o.Endpoints, err = s.findEndpoints(scheme, flow, c.BaseURL); err != nil {
		return err
	}
	if err := s.authenticateClient(o, stem, flow); err != nil {
		return err
	}
	s.chooseScopes(o, scheme, flow)
	token, err := s.runFlow(o, scheme, flow, c.Origins)
	c.Scheme, c.Prefix, c.Flow, c.OAuth = schemeName(scheme), bearerPrefix(s.graph, scheme), flow, o
	c.Accept(token)
	return err
}

func (s *signingIn) findEndpoints(scheme ir.Scheme, flow ir.FlowKind, backend string) (signin.Endpoints, error) {
	c := s.c
	e, err := signin.Search{
		Scheme: scheme, Flow: flow, BaseURL: cmp.Or(backend, firstServer(s.graph).URL), Trusted: backend,
		Given: signin.Endpoints{
			Issuer: c.String("issuer"), AuthorizationURL: c.String("authorization-url"), TokenURL: s.setting("token-url", s.graph.SchemeEnv(scheme)+"_TOKEN_URL"),
			DeviceURL: c.String("device-url"), RevocationURL: c.String("revocation-url"),
		},
	}.Find(c.Context, s.transport)
	const missing = "the provider's %s endpoint is not known; give --issuer URL or --%[1]s-url URL"
	switch {
	case err != nil:
		return e, fmt.Errorf("%w; check --issuer, or name the endpoints with --token-url and --authorization-url", err)
	case e.TokenURL == "":
		return e, console.InvalidArguments(missing, "token")
	case e.AuthorizationURL == "" && flow == ir.FlowCode:
		return e, console.InvalidArguments(missing+", or another --flow", "authorization")
	case e.DeviceURL == "" && flow == ir.FlowDevice:
		return e, console.InvalidArguments(missing+", or another --flow", "device")
	}
	return e, nil
}

func (s *signingIn) chooseScopes(o *signin.OAuth, scheme ir.Scheme, flow ir.FlowKind) {
	switch {
	case s.c.IsSet("scope"):
		o.Scopes = strings.Fields(strings.Join(s.c.StringSlice("scope"), " "))
	case s.repeats && s.grant == nil && s.last.OAuth != nil:
		o.Scopes = s.last.OAuth.Scopes
	default:
		grant := cmp.Or(s.grant, &ir.Grant{AllReads: true})
		o.Scopes = s.graph.ScopesFor(func(t ir.Target) bool {
			decision := grant.Rule(t).Decision
			return decision != "" && decision != ir.Denied && grant.Inside(t)
		}, scheme.Name)
		if flow != ir.FlowClient {
			o.AskToStay(scheme.DiscoveryURL != "" || s.c.IsSet("issuer"))
		}
	}
}

func (s *signingIn) runFlow(o *signin.OAuth, scheme ir.Scheme, flow ir.FlowKind, origins string) (signin.Token, error) {
	var user, password string
	var err error
	if flow == ir.FlowPassword {
		user, password, err = s.readLogin(scheme, signin.Origin(o.TokenURL))
	}
	if err := cmp.Or(err, s.secrets.finish()); err != nil {
		return signin.Token{}, err
	}
	ctx := s.c.Context
	browser := s.browser(fmt.Sprintf("The token will come from %s, and go to %s", signin.Origin(o.TokenURL), origins))
	switch flow {
	case ir.FlowPassword:
		return o.Password(ctx, user, password)
	case ir.FlowClient:
		return o.ClientCredentials(ctx)
	case ir.FlowDevice:
		ctx, cancel := context.WithTimeout(ctx, browser.Timeout)
		defer cancel()
		token, err := o.Device(ctx, func(page, code string) {
			browser.Visit(page)
			console.Printf(s.Stderr, "The code is %s\n", oneLine(code))
		})
		if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
			err = fmt.Errorf("no consent came in %v; try again, or raise --oauth-timeout", browser.Timeout)
		}
		return token, err
	}
	return o.Authorize(ctx, browser)
}

// browser prints the consent page's URL and then the notice, if any. The device flow is for a machine without a browser.
func (s *signingIn) browser(notice string) signin.Browser {
	return signin.Browser{Port: s.c.Int("callback-port"), Timeout: console.Seconds(s.c, "oauth-timeout"), Visit: func(page string) {
		console.Printf(s.Stderr, "Open to authorize: %s\n", console.Printable(page))
		if notice != "" {
			console.Printf(s.Stderr, "%s\n", console.Printable(notice))
		}
		if !s.c.Bool("no-browser") && (s.askedFlow() != ir.FlowDevice || os.Getenv("BROWSER") != "") {
			s.ShowInBrowser(page)
		}
	}}
}

// bearerPrefix returns what an OAuth token needs before it where a document calls the Authorization header a key.
func bearerPrefix(g *ir.Graph, scheme ir.Scheme) string {
	for _, c := range slices.Concat(g.RawSecurity()...) {
		if scheme.Kind == ir.APIKey && c.Scheme == scheme.Name && c.In == ir.InHeader && strings.EqualFold(c.Wire, "Authorization") {
			return "Bearer "
		}
	}
	return ""
}

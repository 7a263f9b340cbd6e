package gateway

import (
	"errors"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	web "github.com/tangram-gen/tangram-gen/internal/gateway/console"
)

// roleFlags give each role to subjects. With "-group" they give it to groups.
var roleFlags = []struct {
	name, may string
	role      web.Role
}{
	{"viewer", "see everything", web.Viewer},
	{"approver", "also approve, deny and allow", web.Approver},
	{"admin", "also revoke grants and check connections", web.Administrator},
}

func (p *program) consoleCommand() *cli.Command {
	const listening, signingIn, roles = "Listening:", "Signing in with OpenID Connect:", "Roles, without which nobody is admitted:"
	flags := []cli.Flag{
		&cli.StringFlag{Category: listening, Name: "listen", Usage: "the `ADDRESS`, as HOST:PORT; beyond loopback it needs TLS and OpenID Connect"},
		&cli.StringFlag{Category: listening, Name: "tls-cert", Usage: "serve https with the certificate in the PEM `FILE`"},
		&cli.StringFlag{Category: listening, Name: "tls-key", Usage: "the certificate's key, in a PEM `FILE`"},
		&cli.StringFlag{Category: listening, Name: "public-url", DefaultText: "the address that it listens at", Usage: "the `URL` at which browsers reach the console"},
		&cli.StringFlag{Category: signingIn, Name: "oidc-issuer", Usage: "sign people in at the provider at `URL`"},
		&cli.StringFlag{Category: signingIn, Name: "oidc-client-id", Usage: "the `ID` of the console's client, whose redirect URI is the public URL and " + web.SignInPath},
		&cli.StringFlag{Category: signingIn, Name: "oidc-client-secret", Usage: "where that client's secret is: `env:VAR`, file:PATH or exec:COMMAND"},
		&cli.StringFlag{Category: signingIn, Name: "oidc-subject-claim", Value: "sub", Usage: "name a person by the `CLAIM` that names the gateway's subjects"},
		&cli.StringFlag{Category: signingIn, Name: "oidc-groups-claim", Value: "groups", Usage: "find a person's groups in `CLAIM`"},
		&cli.StringSliceFlag{Category: signingIn, Name: "oidc-scope", Usage: "also ask for `SCOPE`, such as the one that releases the groups"},
		&cli.StringSliceFlag{Category: signingIn, Name: "oidc-audience", Usage: "let the API take access tokens for `AUDIENCE`, which no agent's token may have"},
		spanFlag(signingIn, "session-ttl", 8*time.Hour, "have people sign in again after `TIME`"),
	}
	for _, f := range roleFlags {
		flags = append(flags,
			&cli.StringSliceFlag{Category: roles, Name: f.name, Usage: "let `SUBJECT` " + f.may},
			&cli.StringSliceFlag{Category: roles, Name: f.name + "-group", Usage: "the same for those in `GROUP`"})
	}
	return onStore(&cli.Command{Name: "console", Usage: "serve the pages and the API on which people approve calls and watch the gateway", Flags: append(flags, notifyFlags()...)}, p.serveConsole)
}

func (p *program) serveConsole(s *session) error {
	listener, err := listenForPeople(s)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }() // serving closes it too
	opts := web.Options{Operator: operator(), Log: p.logger(slog.LevelInfo)}
	if err := readSignOn(s, listener.Address, &opts); err != nil {
		return err
	}
	keys, err := s.keys()
	if err != nil {
		return err
	}
	site, err := web.New(s.store, keys, opts)
	if err != nil {
		return console.InvalidArguments("--public-url: %v", err)
	}
	stop, err := site.Start(s.ctx)
	if err != nil {
		return err
	}
	defer stop()
	if err := s.store.SetConsoleURL(s.ctx, opts.URL); err != nil {
		return err
	}
	stopNotifying, _, err := startNotifying(s, opts.URL, opts.Log)
	if err != nil {
		return err
	}
	defer stopNotifying()
	ready := struct {
		Address string `json:"address"`
		SignIn  string `json:"signIn,omitempty"`
	}{listener.Address, site.SignInURL()}
	return listener.ServePages(s.ctx, site, opts.Log, func() error {
		return p.Succeed(ready, func(w io.Writer) {
			console.Printf(w, "The console is at %s\n", opts.URL)
			if ready.SignIn != "" {
				console.Printf(w, "Sign in with this link, which works once: %s\n", ready.SignIn)
			}
		})
	})
}

func listenForPeople(s *session) (*gateway.Listener, error) {
	if address := s.String("listen"); address == "" || strings.HasPrefix(address, "unix:") {
		return nil, console.InvalidArguments("say where browsers reach the console, as with --listen 127.0.0.1:8700")
	}
	place, err := placeOf(s)
	if err != nil {
		return nil, err
	}
	place.OnlyLoopback = !s.IsSet("oidc-issuer")
	listener, err := place.Listen()
	if errors.Is(err, gateway.ErrExposed) {
		return nil, console.InvalidArguments("--listen %s: beyond loopback the console needs TLS (--tls-cert, --tls-key) and OpenID Connect (--oidc-issuer, --oidc-client-id)", place.Address)
	} else if err != nil {
		return nil, console.InvalidArguments("--listen %s: %v", place.Address, err)
	}
	return listener, nil
}

// readSignOn completes the options of a console that listens at an address.
func readSignOn(s *session, address string, opts *web.Options) error {
	signOn := &web.SingleSignOn{
		Subjects: map[string]web.Role{}, Groups: map[string]web.Role{}, GroupsClaim: s.String("oidc-groups-claim"), Lifetime: s.span("session-ttl"),
	}
	for _, f := range roleFlags {
		for flag, holders := range map[string]map[string]web.Role{f.name: signOn.Subjects, f.name + "-group": signOn.Groups} {
			for _, name := range s.StringSlice(flag) {
				if holders[name] = f.role; name == "" {
					return console.InvalidArguments("--%s needs a name", flag)
				}
			}
		}
	}
	switch hasRoles, hasProvider := len(signOn.Subjects)+len(signOn.Groups) > 0, s.IsSet("oidc-issuer"); {
	case !hasProvider && (hasRoles || s.IsSet("oidc-groups-claim") || s.IsSet("session-ttl")):
		return console.InvalidArguments("roles, --oidc-groups-claim and --session-ttl need --oidc-issuer; without it, the sign-in link admits one administrator")
	case hasProvider && s.String("oidc-client-id") == "":
		return console.InvalidArguments("--oidc-issuer needs --oidc-client-id")
	case hasProvider && !hasRoles:
		return console.InvalidArguments("nobody would be admitted; give --viewer, --approver or --admin, or one of those with -group")
	case signOn.Lifetime < time.Minute:
		return console.InvalidArguments("--session-ttl is at least 1m")
	}
	var read gateway.Options
	if err := readCallers(s, address, &read); err != nil {
		return err
	}
	if opts.URL = read.PublicURL; opts.URL == "" { // a name of this machine's that is not plainly loopback
		return console.InvalidArguments("--listen %s: write loopback as 127.0.0.1, [::1] or localhost", s.String("listen"))
	}
	if callers := read.Callers; callers != nil {
		signOn.Provider, signOn.ClientID, signOn.ClientSecret = callers.Provider, callers.ClientID, read.ClientSecret
		signOn.Scopes, signOn.Audiences, opts.SignOn = callers.Scopes, callers.Audiences, signOn
	}
	return nil
}

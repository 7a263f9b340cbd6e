package gateway

import (
	"cmp"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/gateway"
	"github.com/tangram-gen/tangram-gen/internal/gateway/store"
	"github.com/tangram-gen/tangram-gen/internal/gateway/upstream"
	"github.com/tangram-gen/tangram-gen/internal/signin"
)

// accountCommands are the subcommands of `connection` for the accounts of per-user connections.
func (p *program) accountCommands() []*cli.Command {
	return []*cli.Command{
		onStore(&cli.Command{
			Name: "link", ArgsUsage: "NAME SUBJECT", Usage: "make a single-use link at which a subject connects their own account",
			Description: "Without an identity provider, whoever opens the link lends their account to the subject.\nHand it only to that person.",
			Flags:       []cli.Flag{publicURLFlag("that of a gateway on this machine"), spanFlag("", "ttl", gateway.DefaultLinkTTL, "let the link wait for `TIME`, a week at most")},
		}, p.makeLink),
		onStore(&cli.Command{Name: "accounts", ArgsUsage: "[NAME...]", Usage: "list the subjects who have connected an account", Flags: []cli.Flag{
			&cli.StringFlag{Name: "subject", Usage: "only those of `SUBJECT`"},
		}}, p.listAccounts),
		onStore(&cli.Command{Name: "disconnect", ArgsUsage: "NAME SUBJECT", Usage: "forget a subject's account, and revoke its tokens"}, p.disconnect),
	}
}

func perUserFlags() []cli.Flag {
	const category = "An account for each user:"
	return []cli.Flag{
		&cli.BoolFlag{Category: category, Name: "per-user", Usage: "have each subject connect their own account, by OAuth"},
		&cli.StringFlag{Category: category, Name: "oauth-issuer", Usage: "find the OAuth endpoints in the metadata of the issuer at `URL`"},
		&cli.StringFlag{Category: category, Name: "authorization-url", Usage: "send users to `URL` for consent", DefaultText: "the source's"},
		&cli.StringFlag{Category: category, Name: "revocation-url", Usage: "revoke tokens at `URL`", DefaultText: "the issuer's"},
	}
}

func readPerUser(s *session, c *store.Connection) error {
	if s.Bool("per-user") {
		c.PerUser = &store.PerUser{Endpoints: signin.Endpoints{
			Issuer: s.String("oauth-issuer"), AuthorizationURL: s.String("authorization-url"), RevocationURL: s.String("revocation-url"),
		}}
	} else if flag := console.FirstSet(s.Context, perUserFlags()[1:]); flag != "" {
		return console.InvalidArguments("--%s needs --per-user", flag)
	}
	return nil
}

// perUser opens the connection that a command names before its subject.
func (s *session) perUser() (*upstream.Upstream, error) {
	upstreams, err := s.upstreams(s.args[0])
	if err != nil {
		return nil, err
	} else if upstreams[0].PerUser == nil {
		return nil, console.InvalidArguments("all subjects share the credentials of %s; add it again with --replace and --per-user", s.args[0])
	}
	return upstreams[0], checkSubject(s.args[1])
}

func (p *program) makeLink(s *session) error {
	u, err := s.perUser()
	if err != nil {
		return err
	}
	subject, ttl := s.args[1], s.span("ttl")
	if ttl <= 0 || ttl > 7*day {
		return console.InvalidArguments("--ttl must be above zero and a week at most")
	}
	grants, err := s.store.Grants(s.ctx, subject, false)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(grants, func(g store.Grant) bool { return g.Connection == u.Name }) {
		return console.InvalidArguments("%q has no grant of %s; give it one with `grant add` first, since that decides the scopes", subject, u.Name)
	}
	publicURL, err := s.publicURL()
	if err != nil {
		return err
	}
	keys, err := s.keys()
	if err != nil {
		return err
	}
	ring, err := keys.Ring()
	if err != nil {
		return err
	}
	expires := time.Now().Add(ttl + time.Second - 1).Truncate(time.Second).UTC()
	link := gateway.Link(ring, publicURL, &u.Connection, subject, expires)
	return p.Succeed(map[string]any{"link": link, "connection": u.Name, "subject": subject, "expiresAt": expires}, func(w io.Writer) { console.Printf(w, "%s\n", link) })
}

// publicURL returns the one that was given, or else the address of a gateway on this machine.
func (s *session) publicURL() (url string, err error) {
	if s.String("public-url") == "" {
		if url, err = gateway.Find(s.ctx, s.store); err != nil {
			return "", err
		}
	}
	if url, err = console.PublicURL(s.Context, url); err == nil && url == "" {
		err = console.InvalidArguments("no gateway on this machine serves a browser; start one, or say where it is with --public-url")
	}
	return url, err
}

type listedAccount struct {
	Connection  string    `json:"connection"`
	Subject     string    `json:"subject"`
	State       string    `json:"state"` // connected, or lapsed if the subject must connect again
	ConnectedAt time.Time `json:"connectedAt"`
}

func (p *program) listAccounts(s *session) error {
	upstreams, err := s.upstreams(s.args...)
	if err != nil {
		return err
	}
	listed := []listedAccount{}
	for _, u := range upstreams {
		records, err := s.store.Accounts(s.ctx, u.Name)
		if err != nil {
			return err
		}
		for _, record := range records {
			state := "lapsed"
			if u.PerUser != nil && u.Account(record.Subject).Works(record) {
				state = "connected"
			}
			if record.Subject == cmp.Or(s.String("subject"), record.Subject) {
				listed = append(listed, listedAccount{u.Name, record.Subject, state, record.ConnectedAt})
			}
		}
	}
	return p.Succeed(map[string]any{"accounts": listed}, func(w io.Writer) {
		table(w, "Nobody has connected an account.", "CONNECTION SUBJECT STATE CONNECTED", listed, func(a listedAccount) []string {
			return []string{a.Connection, a.Subject, a.State, local(a.ConnectedAt)}
		})
	})
}

func (p *program) disconnect(s *session) error {
	u, err := s.perUser()
	if err != nil {
		return err
	}
	subject := s.args[1]
	notRevoked, err := u.Account(subject).Disconnect(s.ctx)
	if err != nil {
		return ifNotFound(err, console.InvalidArguments("%q has no account of %s; `connection accounts` shows who has", subject, u.Name))
	} else if notRevoked != nil {
		p.Say("warning: the tokens were not revoked (%v); the user can do that in their settings at the API", notRevoked)
	}
	return p.Succeed(map[string]any{"connection": u.Name, "subject": subject, "revoked": notRevoked == nil}, func(w io.Writer) {
		console.Printf(w, "Disconnected %s from %s.\n", subject, u.Name)
	})
}

package cli

import (
	"cmp"
	"slices"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
)

// connectConnector stores a token, or runs the flow that the connector declares.
func (s *signingIn) connectConnector(connection signin.Connection) (signin.Connection, error) {
	c, provider := s.c, signin.NewProvider(s.graph, s.transport)
	settled := []string{"scheme", "username", "password", "device", "flow", "auth-method", "private-key", "key-id", "audience", "resource", "issuer", "authorization-url", "token-url", "device-url", "scope", "param"}
	if i := slices.IndexFunc(settled, c.IsSet); i >= 0 {
		return connection, console.InvalidArguments("a connector says in api/spec.pkl how to sign in; leave out --%s", settled[i])
	}
	var err error
	switch {
	case c.IsSet("token") && c.Bool("oauth"):
		return connection, console.InvalidArguments("give either --token or --oauth")
	case provider.OAuth == nil && c.Bool("oauth"):
		return connection, console.InvalidArguments("%s declares no oauth in api/spec.pkl; use --token", s.graph.Package.ID)
	case provider.OAuth == nil || c.IsSet("token") || s.repeats && s.last.RefreshToken == "" && s.last.OAuth == nil:
		connection.Token, err = s.secrets.require("token", "", "the token")
		if err := cmp.Or(err, s.secrets.finish()); err != nil {
			return connection, err
		}
		return connection, s.store.Save(c.Context, connection)
	}
	secret, err := s.secrets.given("client-secret", "", "the client's secret")
	if err := cmp.Or(err, s.secrets.finish(), signin.Endpoints{RevocationURL: c.String("revocation-url")}.Check()); err != nil {
		return connection, err
	}
	client, err := s.store.Client(signin.Client{ID: c.String("client-id"), Secret: secret})
	if err != nil {
		return connection, err
	}
	return s.store.Authorize(c.Context, provider, signin.Authorization{
		Browser: s.browser(""), Client: client, Connection: connection, RevocationURL: c.String("revocation-url"),
	})
}

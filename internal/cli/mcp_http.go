package cli

import (
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/mcp"
	"github.com/tangram-gen/tangram-gen/internal/signin/identity"
)

func callerFlags() []cli.Flag {
	return append(console.CallerFlags(),
		&cli.StringSliceFlag{Category: console.CallersCategory, Name: "allow-subject", Usage: "let only `SUBJECT` call", DefaultText: "anyone with such a token"},
		&cli.StringFlag{Category: console.CallersCategory, Name: "public-url", Usage: "the `URL` at which hosts reach the server, without /mcp", DefaultText: "the address that it listens at"},
	)
}

func (con *program) serveHTTP(c *cli.Context, server *mcp.Server) error {
	guard, err := guardOf(c)
	if err != nil {
		return err
	}
	listener, err := guard.Listen(c.String("http"))
	if errors.Is(err, mcp.ErrExposed) {
		return console.InvalidArguments("other machines could reach %q; use 127.0.0.1:PORT, give --oidc-issuer, or set %s to a token that clients must present", c.String("http"), mcpTokenEnv)
	} else if err != nil {
		return console.InvalidArguments("--http needs a free HOST:PORT, such as 127.0.0.1:8931: %v", err)
	}
	defer func() { _ = listener.Close() }() // serving closes it too
	own := "http://" + listener.Addr().String()
	public, err := console.PublicURL(c, own)
	if err != nil {
		return err
	}
	if guard.Callers, err = console.Callers(c, public, "allow-subject", "public-url"); err != nil {
		return err
	}
	console.Printf(con.Stderr, "tangram-gen: serving MCP at %s%s\n", own, mcp.Path)
	return server.ServeListener(c.Context, listener, guard)
}

// guardOf leaves the guard's Callers empty, since they depend on the address that it gets.
func guardOf(c *cli.Context) (mcp.Guard, error) {
	token, set := os.LookupEnv(mcpTokenEnv)
	guard := mcp.Guard{Token: strings.TrimSpace(token), Subjects: c.StringSlice("allow-subject")}
	switch {
	case set && guard.Token == "":
		return guard, console.InvalidArguments("%s is empty; give it a long random value, or unset it", mcpTokenEnv)
	case set && c.IsSet("oidc-issuer"):
		return guard, console.InvalidArguments("callers present either %s or a token of --oidc-issuer; leave one out", mcpTokenEnv)
	case c.IsSet("oidc-issuer"):
		guard.Callers = new(identity.Resource)
	}
	for _, origin := range c.StringSlice("allow-origin") {
		u, err := url.Parse(strings.ToLower(strings.TrimSuffix(origin, "/")))
		if err != nil || u.Host == "" || u.String() != u.Scheme+"://"+u.Host {
			return guard, console.InvalidArguments("--allow-origin is a scheme and a host, such as https://app.example.com, not %q", origin)
		}
		guard.Origins = append(guard.Origins, u.String())
	}
	return guard, nil
}

package cli

import (
	"io"
	"net/http"
	"os"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func connectCommand(con *program) *cli.Command {
	const category = "With --oauth:"
	return &cli.Command{
		Name:      "connect",
		Usage:     "store a connector's token, for call --connected and mcp --connected",
		ArgsUsage: "SOURCE",
		Description: `  tangram-gen connect ./books --token - --tenant 42 < token.txt
  tangram-gen connect ./books --oauth --client-id ID --client-secret -`,
		Flags: sourceFlags(append([]cli.Flag{
			&cli.StringFlag{Name: "token", Usage: "store `TOKEN`; - reads it from standard input, where other users cannot see it"},
			&cli.BoolFlag{Name: "oauth", Usage: "get a token from the vendor, through the browser"},
			&cli.StringFlag{Name: "tenant", Usage: "the `ID` that fills oauth.tenantId"},
			&cli.StringFlag{Category: category, Name: "client-id", Usage: "the `ID` of your OAuth client", DefaultText: "the last one"},
			&cli.StringFlag{Category: category, Name: "client-secret", Usage: "its `SECRET`, or - to read it from standard input"},
			&cli.BoolFlag{Category: category, Name: "no-browser", Usage: "only print the URL to open; otherwise $BROWSER may name the browser"},
			&cli.IntFlag{Category: category, Name: "callback-port", Usage: "receive the answer on `PORT` of 127.0.0.1", DefaultText: "any free one"},
			console.SecondsFlag(category, "oauth-timeout", 300, "wait `SECONDS` for the answer"),
		}, networkFlags()...)...),
		Action: con.connect,
	}
}

func disconnectCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "disconnect",
		Usage:     "delete a connector's stored token",
		ArgsUsage: "SOURCE",
		Description: `The vendor is not told: revoke the token there if it may have leaked.

  tangram-gen disconnect ./books`,
		Flags:  sourceFlags(),
		Action: con.disconnect,
	}
}

func (con *program) connect(c *cli.Context) error {
	if c.IsSet("token") == c.Bool("oauth") {
		return console.InvalidArguments("give either --token or --oauth")
	}
	source, err := con.loadArgument(c, onlyErrors)
	if err != nil {
		return err
	}
	g := source.Graph
	store, provider, err := openConnector(c, g)
	if err != nil {
		return err
	}
	var data map[string]any
	switch {
	case c.IsSet("token"):
		data, err = con.storeToken(c, store)
	case provider.OAuth == nil:
		return console.InvalidArguments("%s declares no oauth in api/spec.pkl; use --token", g.Package.ID)
	default:
		data, err = con.authorize(c, store, provider)
	}
	if err != nil {
		return console.Invalid(err)
	}
	data["connected"] = g.Package.ID
	return con.Succeed(data, func(w io.Writer) {
		console.Printf(w, "Connected %s; the token is in %s\n", oneLine(g.Package.ID), store.Path())
	})
}

func (con *program) storeToken(c *cli.Context, store *signin.Store) (map[string]any, error) {
	token, err := con.readSecret(c, "token")
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, console.InvalidArguments("the token is empty")
	}
	err = store.Save(c.Context, signin.Connection{Token: token, Tenant: c.String("tenant")})
	return map[string]any{"mode": "token", "connection": store.Path()}, err
}

func (con *program) authorize(c *cli.Context, store *signin.Store, provider signin.Provider) (map[string]any, error) {
	secret, err := con.readSecret(c, "client-secret")
	if err != nil {
		return nil, err
	}
	client, err := store.Client(signin.Client{ID: c.String("client-id"), Secret: secret})
	if err != nil {
		return nil, err
	}
	got, err := store.Authorize(c.Context, provider, signin.Authorization{
		Client: client, Connection: signin.Connection{Tenant: c.String("tenant")}, Browser: signin.Browser{Port: c.Int("callback-port"), Timeout: console.Seconds(c, "oauth-timeout"),
			Visit: func(url string) {
				console.Printf(con.Stderr, "Open to authorize: %s\n", url)
				if !c.Bool("no-browser") {
					con.ShowInBrowser(url)
				}
			}},
	})
	return map[string]any{
		"mode": "oauth", "refreshToken": got.RefreshToken != "",
		"expiresAt": orNull(got.ExpiresAt), "tenant": orNull(got.Tenant), "grantedScope": orNull(got.Scope),
	}, err
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// readSecret returns a flag's value or, for "-", standard input, which a terminal does not echo.
func (con *program) readSecret(c *cli.Context, flag string) (string, error) {
	data, err := []byte(c.String(flag)), error(nil)
	if string(data) == "-" && console.IsTerminal(con.Stdin) {
		console.Printf(con.Stderr, "Paste the %s: ", strings.ReplaceAll(flag, "-", " "))
		data, err = term.ReadPassword(int(con.Stdin.(*os.File).Fd()))
		console.Printf(con.Stderr, "\n")
	} else if string(data) == "-" {
		var findings ir.Findings
		data, findings = tree.Read("<stdin>", transform.NewReader(con.Stdin, encoding.BOMOverride(transform.Nop)))
		err = findings.Err()
	}
	secret := strings.TrimSpace(string(data))
	if strings.ContainsFunc(secret, unicode.IsControl) {
		return "", console.InvalidArguments("--%s must be one line of UTF-8 text", flag)
	}
	return secret, err
}

func (con *program) disconnect(c *cli.Context) error {
	source, err := con.loadArgument(c, onlyErrors)
	if err != nil {
		return err
	}
	id := source.Graph.Package.ID
	store, err := signin.Open(source.Graph, signin.DefaultProfile)
	if err != nil {
		return console.Invalid(err)
	}
	r, err := store.Remove(c.Context, http.DefaultTransport)
	removed := r.Removed
	if err != nil {
		return console.Invalid(err)
	}
	return con.Succeed(map[string]any{"disconnected": id, "removed": removed}, func(w io.Writer) {
		if removed {
			console.Printf(w, "Disconnected %s\n", oneLine(id))
		} else {
			console.Printf(w, "%s was not connected\n", oneLine(id))
		}
	})
}

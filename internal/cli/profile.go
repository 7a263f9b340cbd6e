package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/describe"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// signInFlags ask for a stored sign-in. A command that has them makes an [account] for each source that it loads.
func signInFlags(category string) []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Category: category, Name: "connected", Usage: "use the sign-in that \"tangram-gen connect\" stored without a profile"},
		profileFlag(category),
	}
}

func profileFlag(category string) cli.Flag {
	return &cli.StringFlag{
		Category: category, Name: "profile", Usage: "use the stored sign-in called `NAME`",
		Action: func(_ *cli.Context, name string) error { return console.Invalid(ir.CheckProfile(name)) },
	}
}

type configuredProfile struct{}

// setConfiguredProfile records that of the source which was loaded last.
func setConfiguredProfile(c *cli.Context, profile string) {
	c.Context = context.WithValue(c.Context, configuredProfile{}, profile)
}

// flaggedProfile returns the sign-in that the flags ask for, or "".
func flaggedProfile(c *cli.Context) string {
	if c.Bool("connected") {
		return cmp.Or(c.String("profile"), ir.DefaultProfile)
	}
	return c.String("profile")
}

// profileOf returns the sign-in that the flags or else the configuration ask for, or "".
func profileOf(c *cli.Context) string {
	if c.IsSet("profile") || c.IsSet("connected") {
		return flaggedProfile(c)
	}
	configured, _ := c.Context.Value(configuredProfile{}).(string)
	return configured
}

// profileArgument returns the flag that asks for a profile.
func profileArgument(profile string) string {
	if profile == ir.DefaultProfile {
		return "--connected"
	}
	return "--profile " + profile
}

// An account is the sign-in that a command uses for one source.
type account struct {
	profile string // "" if credentials come from the environment
	connect string // the command that signs in to it
}

// accountOf returns the account for the source that was loaded last, from path and under a name unless that is "".
func accountOf(c *cli.Context, path, name string) account {
	return newAccount(profileOf(c), path, "--name", name, "--config", c.String("config"))
}

// newAccount takes the flags that identify the source, each before its value. It leaves out those with none.
func newAccount(profile, path string, flags ...string) account {
	if u, err := url.Parse(path); loader.IsURL(path) && (err != nil || u.User != nil || u.RawQuery != "") || path == "-" {
		path = "SOURCE" // its address may hold a secret
	}
	words := []string{"tangram-gen connect", shellWord(path)}
	if profile != ir.DefaultProfile {
		flags = append(flags, "--profile", profile)
	}
	for flag := range slices.Chunk(flags, 2) {
		if flag[1] != "" {
			words = append(words, flag[0], shellWord(flag[1]))
		}
	}
	return account{profile, strings.Join(words, " ")}
}

func shellWord(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:=@") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// tlsFilesOf returns the files that the flags name, and in place of those that they do not, a sign-in's own.
func tlsFilesOf(c *cli.Context, stored signin.TLSFiles) signin.TLSFiles {
	absolute := func(flag string) string {
		path, err := filepath.Abs(c.String(flag))
		if err != nil || c.String(flag) == "" {
			return c.String(flag)
		}
		return path
	}
	stored.Authorities = cmp.Or(absolute("ca-cert"), stored.Authorities)
	if certificate, key := absolute("client-cert"), absolute("client-key"); certificate+key != "" {
		stored.Certificate, stored.Key = certificate, key
	}
	return stored
}

// providerTransport reaches an OAuth provider as the networkFlags, or else a sign-in's files, say.
func providerTransport(c *cli.Context, stored signin.TLSFiles) (*http.Transport, error) {
	config, err := tlsConfigOf(tlsFilesOf(c, stored))
	transport := &http.Transport{TLSClientConfig: config, DisableKeepAlives: true} // requests are an hour apart
	if c.Bool("proxy") {
		transport.Proxy = http.ProxyFromEnvironment
	}
	return transport, err
}

// options make a client use the stored sign-in, if one was asked for. They set the
// sign-in's own base URL unless the operator gave a backend, which must be on its origin.
func (a account) options(c *cli.Context, g *ir.Graph, backend string) ([]tangram.Option, error) {
	if a.profile == "" {
		return nil, nil
	}
	store, err := signin.Open(g, a.profile)
	if err != nil {
		return nil, console.Invalid(err)
	}
	transport, err := providerTransport(c, store.TLSFiles())
	if err != nil {
		return nil, err
	}
	opts, err := store.Options(c.Context, signin.Use{Provider: signin.NewProvider(g, transport), Backend: backend, Command: a.connect})
	if errors.Is(err, signin.ErrNotConnected) {
		return nil, console.InvalidArguments("%s is not connected; run `%s`", g.Package.ID, a.connect)
	}
	return append(opts, tangram.WithTLSConfig(transport.TLSClientConfig.Clone())), console.Invalid(err)
}

// exists reports whether the sign-in has a file, whether or not g may use it.
func (a account) exists(g *ir.Graph) bool {
	store, err := signin.Open(g, a.profile)
	if err == nil {
		_, err = store.Load()
	}
	return !errors.Is(err, signin.ErrNotConnected)
}

// stored returns the sign-in as it is now, or none.
func (a account) stored(g *ir.Graph) (connection signin.Connection) {
	if store, err := signin.Open(g, cmp.Or(a.profile, ir.DefaultProfile)); err == nil {
		connection, _ = store.Load() // only for a hint
	}
	return connection
}

// hint says what to do about an answer that refuses the credential, or returns "". A raw request has the zero target.
func (a account) hint(g *ir.Graph, t ir.Target, status int) string {
	switch {
	case status == http.StatusForbidden && a.profile != "" && t.Action != nil:
		if stored := a.stored(g); stored.OAuth != nil && lacksScope(t.Binding, stored.Scopes()) {
			return fmt.Sprintf("the sign-in lacks a scope of this action: run `%s --allow %s`, with the rest of your policy", a.connect, shellWord(t.Action.Ref()))
		}
	case status != http.StatusUnauthorized:
	case a.profile != "":
		return fmt.Sprintf("to sign in again, run `%s`", a.connect)
	case a.stored(g).Token != "":
		return fmt.Sprintf("a sign-in is stored but was not asked for: add --connected, or set %s", describe.VariablesFor(g, t.Binding))
	default:
		return fmt.Sprintf("set %s, or run `%s` and add --connected", describe.VariablesFor(g, t.Binding), a.connect)
	}
	return ""
}

// lacksScope reports whether a binding names scopes, and each of its alternatives that does needs one beyond granted.
func lacksScope(b *ir.Binding, granted []string) (lacks bool) {
	for _, together := range b.Security {
		var needed []string
		for _, c := range together {
			needed = append(needed, c.Scopes...)
		}
		if len(needed) > 0 && !slices.ContainsFunc(needed, func(scope string) bool { return !slices.Contains(granted, scope) }) {
			return false
		}
		lacks = lacks || len(needed) > 0
	}
	return lacks
}

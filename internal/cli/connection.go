package cli

import (
	"crypto/tls"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
	"github.com/tangram-gen/tangram-gen/internal/tlsfiles"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

const connectionCategory = "Reaching the API:"

// connectionFlags are the operator's say in how calls are sent.
func connectionFlags() []cli.Flag {
	const category = connectionCategory
	return []cli.Flag{
		&cli.StringSliceFlag{Category: category, Name: "server", Usage: "replace an operation's own server: `HOST=URL`"},
		&cli.StringSliceFlag{Category: category, Name: "header", Usage: "add a header: `'NAME: VALUE'`"},
		console.SecondsFlag(category, "timeout", 30, "give up after `SECONDS`"),
		&cli.BoolFlag{Category: category, Name: "proxy", Value: true, Usage: "honour HTTPS_PROXY, HTTP_PROXY and NO_PROXY; --proxy=false goes around them"},
		&cli.StringFlag{Category: category, Name: "ca-cert", Usage: "also trust the certificate authorities in the PEM `FILE`"},
		&cli.StringFlag{Category: category, Name: "client-cert", Usage: "present the certificate in the PEM `FILE`"},
		&cli.StringFlag{Category: category, Name: "client-key", Usage: "the certificate's key, if it is in a PEM `FILE` of its own"},
		console.Choice(cli.StringFlag{Category: category, Name: "error-bodies", Usage: "`show` or hide the body of a failed answer", DefaultText: "show, except for a manifest package"}, "show", "hide"),
		&cli.BoolFlag{Category: category, Name: "check-response", Usage: "fail if a response does not fit its schema"},
		&cli.StringFlag{Category: category, Name: "audit-path", Usage: "append a line of metadata for each call to `FILE`"},
	}
}

// connectionOptions turns connectionFlags, apart from the audit log, into options.
func connectionOptions(c *cli.Context) ([]tangram.Option, error) {
	config, err := tlsConfig(c)
	if err != nil {
		return nil, err
	}
	opts := []tangram.Option{
		tangram.WithEnvCredentials(),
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
	authorities, certificate, key := c.String("ca-cert"), c.String("client-cert"), c.String("client-key")
	if authorities+certificate+key == "" {
		return nil, nil
	}
	config, err := tlsfiles.Client(authorities, certificate, key)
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

package cli

import (
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/signin"
)

func disconnectCommand(con *program) *cli.Command {
	return &cli.Command{
		Name:      "disconnect",
		Usage:     "revoke and delete a stored sign-in",
		ArgsUsage: "SOURCE",
		Description: `A key, or a token whose provider has no revocation endpoint, is only deleted.

  tangram-gen disconnect openapi.yaml --profile work`,
		Flags:  sourceFlags(append([]cli.Flag{profileFlag("")}, networkFlags()...)...),
		Action: con.disconnect,
	}
}

func (con *program) disconnect(c *cli.Context) error {
	source, err := con.openSignInSource(c)
	if err != nil {
		return err
	}
	transport, err := providerTransport(c, source.store.TLSFiles())
	if err != nil { // a stored file that has gone must not keep the token here
		transport, err = providerTransport(c, signin.TLSFiles{})
	}
	if err != nil {
		return err
	}
	done, err := source.store.Remove(c.Context, transport)
	if err != nil {
		return console.Invalid(err)
	}
	id := source.graph.Package.ID
	data := map[string]any{"disconnected": id, "removed": done.Removed}
	if done.OAuth {
		data["revoked"] = done.NotRevoked == nil
	}
	if done.NotRevoked != nil {
		con.Say("warning: the token was deleted but not revoked: %v; revoke it in your account at the provider", done.NotRevoked)
	}
	return con.Succeed(data, func(w io.Writer) {
		if done.Removed {
			console.Printf(w, "Disconnected %s\n", oneLine(id))
		} else {
			console.Printf(w, "%s was not connected\n", oneLine(id))
		}
	})
}

package cli

import (
	"encoding/json"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// credentialCommand does for a skill's runner what Python's standard library cannot, or should not do a second time.
func credentialCommand(con *program) *cli.Command {
	return &cli.Command{Name: "credential", Hidden: true, Usage: "serve a skill's runner", Subcommands: []*cli.Command{
		{Name: "read", ArgsUsage: "VARIABLE", Usage: "print the secret that VARIABLE__FROM names", Action: con.readCredential},
		{Name: "sign", Usage: "print the JWT of the privateKey, keyId and claims on standard input", Action: con.signCredential},
	}}
}

func (con *program) readCredential(c *cli.Context) error {
	secret, err := secretref.Env{}.Read(c.Context, c.Args().First())
	return con.printCredential(secret, err)
}

func (con *program) signCredential(*cli.Context) error {
	var input struct {
		PrivateKey, KeyID string
		Claims            json.RawMessage
	}
	if json.NewDecoder(io.LimitReader(con.Stdin, 1<<20)).Decode(&input) != nil {
		return console.InvalidArguments("the input is JSON with a privateKey and claims")
	}
	return con.printCredential(tangram.SignJWT(tangram.OAuth{PrivateKey: input.PrivateKey, KeyID: input.KeyID}, input.Claims))
}

func (con *program) printCredential(value string, err error) error {
	if err != nil {
		return console.Invalid(err)
	}
	ttl, _ := secretref.TTL() // running a command has reported a bad one
	return con.Succeed(map[string]any{"value": value, "seconds": ttl.Seconds()}, func(w io.Writer) { console.Printf(w, "It can be had; --json prints it.\n") })
}

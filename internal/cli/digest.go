package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/ir"
)

func digestFlag() cli.Flag {
	return &cli.StringFlag{Name: "package-digest", Usage: "fail unless the source's digest is `DIGEST`"}
}

func checkPackageDigest(c *cli.Context, g *ir.Graph) error {
	if want := c.String("package-digest"); want != "" && want != g.Package.Digest {
		return console.InvalidArguments("the source has changed: its digest is %s, not %s; review it, and update --package-digest", g.Package.Digest, want)
	}
	return nil
}

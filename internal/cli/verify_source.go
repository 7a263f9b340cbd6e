package cli

import (
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/mcp"
	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

// checkSource fails if the source that --source names has moved on since the
// MCP folders and skills among the locks were made.
func (con *program) checkSource(c *cli.Context, locks []gen.Lock) error {
	if !c.IsSet("source") {
		for _, flag := range append(console.ReadingFlags(), &cli.StringFlag{Name: "config"}) {
			if name := flag.Names()[0]; c.IsSet(name) {
				return console.InvalidArguments("--%s says how to read a source; name one with --source", name)
			}
		}
		return nil
	}
	source, err := con.load(c, c.String("source"), onlyErrors)
	if err != nil {
		return err
	}
	compared := false
	for _, lock := range locks {
		then, now := sourceDigest(lock), source.Graph.Package.Digest
		if then != "" && then != now {
			return stale("the source has moved on: %s was made from %s, and the source is now %s; review the change, and generate again",
				filepath.Dir(lock.Path), then, now)
		}
		compared = compared || then != ""
	}
	if !compared {
		return console.InvalidArguments("--source is for an MCP folder or a skill; check a client with `tangram-gen generate --check`")
	}
	return nil
}

// sourceDigest returns the digest of the source that a folder was made from, or "" for a client.
func sourceDigest(lock gen.Lock) string {
	if digest := lock.Meta["packageDigest"]; digest != "" {
		return digest
	}
	folder, err := mcp.Open(filepath.Dir(lock.Path))
	if err != nil {
		return ""
	}
	g, err := folder.Graph()
	if err != nil {
		return ""
	}
	return g.Package.Digest
}

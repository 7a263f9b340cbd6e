package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/loader"
)

// keepScopes puts the scopes of a source that is a skill before the command's own.
func keepScopes(c *cli.Context, path string, source *loader.Source) error {
	console.SetStored(c, nil)
	if err := source.CheckLater(console.PolicyOf(c)); err != nil {
		return console.InvalidArguments("%s: %v; generate the skill again with that flag, from its own source", path, err)
	}
	console.SetStored(c, source.Scopes)
	return nil
}

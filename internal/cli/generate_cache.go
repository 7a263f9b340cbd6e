package cli

import (
	"fmt"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/project"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A generated is what generate has to say of a run, apart from the state of its folders.
type generated struct {
	Actions  int
	Findings ir.Findings
	Messages []console.Message // those before it turned to the folders
}

// generateUnlessCached answers from the cache if nothing has changed, and otherwise runs once and remembers it.
func (con *program) generateUnlessCached(c *cli.Context, once func(*cli.Context) ([]string, error)) error {
	if !c.Bool("no-cache") {
		con.cache = project.OpenCache[generated](cachedSettings(c))
	}
	if con.cache != nil {
		defer con.cache.Close()
		if report, earlier, ok := con.cache.Recall(); ok {
			con.Replay(earlier.Messages)
			return con.showGenerated(c, report, earlier)
		}
		con.Transcript = new([]console.Message)
	}
	_, err := once(c)
	return err
}

// cachedSettings spells the whole command line, but for the flags that change neither the files nor the messages.
func cachedSettings(c *cli.Context) string {
	settings := fmt.Sprintf("%q %q", c.Args().Slice(), config.Find("."))
	for _, flag := range c.Command.Flags {
		if name := flag.Names()[0]; c.IsSet(name) && !slices.Contains([]string{"check", "force", "json", "findings", "sarif"}, name) {
			settings += fmt.Sprintf(" %s %q %q", name, c.String(name), c.StringSlice(name))
		}
	}
	return settings
}

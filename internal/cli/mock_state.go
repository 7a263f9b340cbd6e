package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/mock/state"
)

// stateFlags say what a mock starts with.
func stateFlags(category string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "data", TakesFile: true, Usage: "start the mock with the items in `FILE`, which is JSON or YAML with a list under each path"},
		&cli.IntFlag{Category: category, Name: "items", Usage: "start each of the mock's other lists with `N` made-up items"},
		&cli.IntFlag{Category: category, Name: "memory", Value: state.DefaultMemory, Usage: "keep at most `MIB` mebibytes of items and files in the mock"},
	}
}

func stateOptions(c *cli.Context) state.Options {
	return state.Options{Data: c.String("data"), Items: c.Int("items"), Memory: c.Int("memory")}
}

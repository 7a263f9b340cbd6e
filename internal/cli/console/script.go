package console

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent/script"
)

// ScriptCategory heads the bounds of scripts in a command's help.
const ScriptCategory = "Bounds of a script:"

// ScriptFlags bound each script that a command runs.
func ScriptFlags() []cli.Flag {
	const category = ScriptCategory
	defaults := script.Limits{}.WithDefaults()
	return []cli.Flag{
		&cli.Float64Flag{Category: category, Name: "script-timeout", Value: defaults.Time.Seconds(), Usage: "end a script after `SECONDS`"},
		&cli.Float64Flag{Category: category, Name: "script-compute", Value: defaults.Compute.Seconds(), Usage: "end a script after `SECONDS` in which it did not wait for a call"},
		&cli.IntFlag{Category: category, Name: "script-memory", Value: defaults.MemoryBytes >> 20, Usage: "give a script `MB` of memory"},
		&cli.IntFlag{Category: category, Name: "script-calls", Value: defaults.Calls, Usage: "let a script make `N` calls"},
		&cli.IntFlag{Category: category, Name: "script-items", Value: defaults.Items, Usage: "let one api.all collect `N` items"},
	}
}

// ScriptLimits reads the [ScriptFlags].
func ScriptLimits(c *cli.Context) (script.Limits, error) {
	const day = 24 * 60 * 60
	for _, r := range []struct {
		flag        string
		least, most float64
	}{
		{"script-timeout", 0.01, day}, {"script-compute", 0.01, day}, {"script-memory", 4, 2000}, {"script-calls", 1, 100_000}, {"script-items", 1, 100_000},
	} {
		if value := c.Float64(r.flag); !(r.least <= value && value <= r.most) { // not NaN either
			return script.Limits{}, InvalidArguments("--%s is from %v to %v", r.flag, r.least, r.most)
		}
	}
	seconds := func(flag string) time.Duration { return time.Duration(c.Float64(flag) * float64(time.Second)) }
	return script.Limits{
		Time: seconds("script-timeout"), Compute: seconds("script-compute"),
		MemoryBytes: c.Int("script-memory") << 20, Calls: c.Int("script-calls"), Items: c.Int("script-items"),
	}, nil
}

package cli

import (
	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func waitFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "wait", Usage: "wait for a long-running operation, and print what it produces"},
		&cli.DurationFlag{Name: "wait-timeout", Usage: "give up --wait after `DURATION`, such as 2h", DefaultText: "the source's, or 30m"},
	}
}

// waitOptions returns the options of --wait-timeout, and refuses a wait that does not suit the call.
func (s *sending) waitOptions() ([]tangram.Option, error) {
	c, timeout := s.c, s.c.Duration("wait-timeout")
	switch {
	case !c.Bool("wait") && c.IsSet("wait-timeout"):
		return nil, console.InvalidArguments("--wait-timeout bounds a wait; add --wait")
	case !c.Bool("wait"):
		return nil, nil
	case s.request != nil || c.IsSet("max-items"):
		return nil, console.InvalidArguments("--wait follows one call of an action; leave out --raw and --max-items")
	case s.target.Binding.Polling == nil:
		return nil, console.InvalidArguments("nothing says that %s is long-running; leave out --wait, or declare it with x-tangram-polling in an overlay", s.target.Ref())
	case !c.IsSet("wait-timeout"):
		return nil, nil
	case timeout <= 0:
		return nil, console.InvalidArguments("--wait-timeout must be positive, such as 10m, not %v", timeout)
	}
	return []tangram.Option{tangram.WithWaitTimeout(timeout)}, nil
}

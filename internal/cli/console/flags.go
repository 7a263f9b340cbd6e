package console

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print one JSON envelope, also on a terminal", DisableDefaultText: true}
}

// These flags have only a few values, which completion offers.
type (
	choiceFlag struct {
		cli.StringFlag
		choices []string
	}
	choicesFlag struct {
		cli.StringSliceFlag
		choices []string
	}
)

// Choice returns flag, limited to choices. Without a default, it may also be empty.
func Choice(flag cli.StringFlag, choices ...string) cli.Flag {
	flag.Action = func(_ *cli.Context, value string) error {
		if value == "" && flag.Value == "" {
			return nil
		}
		return checkChoice(flag.Name, value, choices)
	}
	return &choiceFlag{flag, choices}
}

// Choices returns a flag that takes any of choices, repeated or with commas between.
func Choices(flag cli.StringSliceFlag, choices ...string) cli.Flag {
	flag.Action = func(c *cli.Context, _ []string) (err error) {
		for _, value := range Chosen(c, flag.Name) {
			err = cmp.Or(err, checkChoice(flag.Name, value, choices))
		}
		return err
	}
	return &choicesFlag{flag, choices}
}

// Chosen returns the values of a flag that [Choices] made.
func Chosen(c *cli.Context, name string) (values []string) {
	for _, list := range c.StringSlice(name) {
		values = append(values, strings.Split(list, ",")...)
	}
	return values
}

func checkChoice(name, value string, choices []string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	last := len(choices) - 1
	return InvalidArguments("--%s is %s or %s, not %q", name, strings.Join(choices[:last], ", "), choices[last], value)
}

// SecondsFlag returns a flag for a positive number of seconds, which [Seconds] reads.
func SecondsFlag(category, name string, usual float64, usage string) cli.Flag {
	return &cli.Float64Flag{Category: category, Name: name, Value: usual, Usage: usage, Action: func(_ *cli.Context, seconds float64) error {
		if math.IsNaN(seconds) || seconds <= 0 {
			return InvalidArguments("--%s is a positive number of seconds, not %v", name, seconds)
		}
		return nil
	}}
}

// Seconds returns the value of a [SecondsFlag].
func Seconds(c *cli.Context, name string) time.Duration {
	return time.Duration(min(c.Float64(name), math.MaxInt32) * float64(time.Second))
}

// TLSFlags name the files of a client's TLS.
func TLSFlags(category string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "ca-cert", Usage: "also trust the certificate authorities in the PEM `FILE`"},
		&cli.StringFlag{Category: category, Name: "client-cert", Usage: "present the certificate in the PEM `FILE`"},
		&cli.StringFlag{Category: category, Name: "client-key", Usage: "the certificate's key, if it is in a PEM `FILE` of its own"},
	}
}

// FirstSet returns the name of the first of flags that was given, or "".
func FirstSet(c *cli.Context, flags []cli.Flag) string {
	for _, flag := range flags {
		if name := flag.Names()[0]; c.IsSet(name) && c.Value(name) != "" {
			return name
		}
	}
	return ""
}

// flagsFirst moves a command's flags ahead of its arguments, since the parser
// stops at the first argument.
func flagsFirst(commands []*cli.Command, args []string) []string {
	at := slices.IndexFunc(args, func(arg string) bool { return !isFlag(arg) })
	i := slices.IndexFunc(commands, func(c *cli.Command) bool { return at >= 0 && c.HasName(args[at]) })
	if i < 0 {
		return args
	}
	command, rest := commands[i], slices.Concat(args[:at], args[at+1:])
	if len(command.Subcommands) > 0 {
		return append([]string{args[at]}, flagsFirst(command.Subcommands, rest)...)
	}
	flags, positional := []string{args[at]}, []string{"--"}
	for j := 0; j < len(rest); j++ {
		switch arg := rest[j]; {
		case arg == "--":
			return slices.Concat(flags, positional, rest[j+1:])
		case arg == "--help" || arg == "-h":
			return []string{args[at], "--help"}
		case !isFlag(arg):
			positional = append(positional, arg)
		case valueFlag(command, arg) == nil:
			flags = append(flags, arg)
		case j+1 == len(rest):
			return append(flags, arg) // for the parser to refuse
		default:
			flags = append(flags, arg, rest[j+1])
			j++
		}
	}
	return append(flags, positional...)
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// valueFlag returns the flag that arg names, if it takes a value.
func valueFlag(command *cli.Command, arg string) cli.Flag {
	for _, flag := range command.Flags {
		if _, toggle := flag.(*cli.BoolFlag); !toggle && isFlag(arg) && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-")) {
			return flag
		}
	}
	return nil
}

func usageError(c *cli.Context, err error, _ bool) error {
	unknown, ok := strings.CutPrefix(err.Error(), "flag provided but not defined: -")
	if !ok {
		return InvalidArguments("%v; see `%s --help`", err, c.Command.HelpName)
	}
	var names []string
	for _, flag := range c.Command.Flags {
		names = append(names, flag.Names()...)
	}
	if nearest := ir.Nearest(unknown, names); nearest != "" {
		return InvalidArguments("there is no flag --%s; did you mean --%s?", unknown, nearest)
	}
	return InvalidArguments("there is no flag --%s; see `%s --help`", unknown, c.Command.HelpName)
}

// Invalid blames err on the command's arguments, unless it is nil or already a [Failure].
func Invalid(err error) error {
	if err == nil || errors.As(err, new(*agent.Error)) {
		return err
	}
	return InvalidArguments("%v", err)
}

// Arguments returns the command's arguments, which must be exactly the named ones.
func Arguments(c *cli.Context, names ...string) ([]string, error) {
	args := c.Args().Slice()
	switch {
	case len(args) < len(names):
		return nil, InvalidArguments("%s is missing; see `%s --help`", names[len(args)], c.Command.HelpName)
	case len(args) > len(names):
		return nil, InvalidArguments("%q is one argument too many; quote a value that holds a space or a *", args[len(names)])
	}
	return args, nil
}

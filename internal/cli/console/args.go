package console

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
)

func jsonFlag() cli.Flag {
	return &cli.BoolFlag{Name: "json", Usage: "print one JSON envelope, also on a terminal", DisableDefaultText: true}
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
		case !takesValue(command, arg):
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

func takesValue(command *cli.Command, arg string) bool {
	return slices.ContainsFunc(command.Flags, func(flag cli.Flag) bool {
		_, toggle := flag.(*cli.BoolFlag)
		return !toggle && slices.Contains(flag.Names(), strings.TrimLeft(arg, "-"))
	})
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

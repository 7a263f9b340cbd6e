package console

import (
	"context"
	"flag"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// completeWord is how the scripts ask for candidates, so they never go out of
// date. Where there is none, they let the shell offer files.
const completeWord = "__complete"

// A script passes the line as it was typed. Candidates come back one to a line, and one that ends
// in "=", "." or "/" is to be continued. zsh and fish quote a candidate, and for bash it comes quoted.
var completionScripts = map[string]string{
	"bash": `_FUNCTION() {
	local IFS=' ' found line=${COMP_LINE:+${COMP_LINE:0:COMP_POINT}}
	COMPREPLY=()
	while IFS= read -r found; do COMPREPLY+=("$found"); done < <(
		rest=$line # a variable that is not exported may name the source
		while [[ $rest =~ \$\{?([A-Za-z_][A-Za-z0-9_]*)(.*) ]]; do export "${BASH_REMATCH[1]}"; rest=${BASH_REMATCH[2]}; done
		"${COMP_WORDS[0]}" __complete --bash "${line:-${COMP_WORDS[*]:0:COMP_CWORD+1}}" "${2-${COMP_WORDS[COMP_CWORD]#=}}" 2>/dev/null </dev/null)
	if [[ ${COMPREPLY[0]-} == *[=./] ]]; then compopt -o nospace 2>/dev/null || :; fi
}
complete -o default -F _FUNCTION PROGRAM
`,
	"zsh": `#compdef PROGRAM
_FUNCTION() {
	local -a found
	found=(${(f)"$(${words[1]} __complete --line "${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null </dev/null)"})
	if (( ! $#found )); then _files; return; fi
	compadd -S '' -- ${(M)found:#*[=./]}
	compadd -- ${found:#*[=./]}
	return 0
}
if [[ $funcstack[1] == _PROGRAM ]]; then _FUNCTION; else compdef _FUNCTION PROGRAM; fi
`,
	"fish": `function _FUNCTION
	set -l words (commandline -opc)
	$words[1] __complete --line (commandline -cp | string collect) 2>/dev/null </dev/null | string match -r '.+'
end
complete -c PROGRAM -n '_FUNCTION >/dev/null' -f -a '(_FUNCTION)'
`,
}

var shells = []string{"bash", "zsh", "fish"}

func (con *Console) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands, flags and arguments in bash, zsh or fish",
		ArgsUsage: "SHELL",
		Description: strings.ReplaceAll(`  source <(PROGRAM completion bash)
  source <(PROGRAM completion zsh)
  PROGRAM completion fish | source`, "PROGRAM", con.Program),
		Action: func(c *cli.Context) error {
			script, ok := completionScripts[c.Args().First()]
			if !ok {
				return InvalidArguments("name one shell: %s", strings.Join(shells, ", "))
			}
			names := strings.NewReplacer("PROGRAM", con.Program, "FUNCTION", strings.ReplaceAll(con.Program, "-", "_"))
			_, err := io.WriteString(con.Stdout, names.Replace(script))
			return err
		},
	}
}

// complete answers a script: "--line LINE", "--bash LINE END", or the words of a script that quotes nothing.
func (con *Console) complete(ctx context.Context, app *cli.App, args []string) (replies []string) {
	line := commandLine{words: append([]string{app.Name}, args...)}
	reply := func(candidate string) (string, bool) { return candidate, !shellMark().MatchString(candidate) }
	switch {
	case len(args) == 2 && args[0] == "--line":
		line = splitLine(args[1])
		reply = func(candidate string) (string, bool) { return candidate, true }
	case len(args) == 3 && args[0] == "--bash":
		line = splitLine(args[1])
		reply = func(candidate string) (string, bool) { return line.forBash(candidate, args[2]) }
	}
	last := len(line.words) - 1
	if last < 1 {
		return nil
	}
	seen := map[string]bool{}
	for _, candidate := range con.candidates(ctx, app, line.words[1:last], line.words[last]) {
		isText := Printable(candidate) == candidate && !strings.ContainsAny(candidate, "\t\n")
		if seen[candidate] || !isText || !strings.HasPrefix(candidate, line.words[last]) {
			continue
		}
		seen[candidate] = true
		if text, ok := reply(candidate); ok {
			replies = append(replies, text)
		}
	}
	return replies
}

// candidates returns what may follow the words before.
func (con *Console) candidates(ctx context.Context, app *cli.App, before []string, partial string) []string {
	command := &cli.Command{Subcommands: app.Commands, Flags: app.Flags}
	for _, word := range before {
		if sub := command.Command(word); sub != nil {
			command = sub
		}
	}
	var pending cli.Flag // whose value partial is
	if len(before) > 0 {
		pending = valueFlag(command, before[len(before)-1])
	}
	switch {
	case pending != nil:
		return choicesOf(pending)
	case strings.HasPrefix(partial, "-"):
		names := []string{"--help"}
		for _, flag := range command.VisibleFlags() {
			names = append(names, "--"+flag.Names()[0])
		}
		return names
	case command.Name == "completion":
		return shells
	case len(command.Subcommands) == 0 && con.CompleteArgument != nil:
		return con.CompleteArgument(contextOf(ctx, app, command, before), partial)
	}
	return namesOf(command.VisibleCommands())
}

// contextOf parses a command's flags and arguments without running it. After a bad flag, it has no arguments.
func contextOf(ctx context.Context, app *cli.App, command *cli.Command, args []string) *cli.Context {
	set := flag.NewFlagSet(command.Name, flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for _, each := range command.Flags {
		_ = each.Apply(set) // fails only for a bad default
	}
	ordered := flagsFirst(app.Commands, args)
	if set.Parse(ordered[slices.Index(ordered, command.Name)+1:]) != nil {
		_ = set.Parse(nil)
	}
	c := cli.NewContext(app, set, nil)
	c.Context, c.Command = ctx, command
	return c
}

func choicesOf(flag cli.Flag) []string {
	switch f := flag.(type) {
	case *choiceFlag:
		return f.choices
	case *choicesFlag:
		return f.choices
	}
	return nil
}

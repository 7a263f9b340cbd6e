package console

import (
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// completeWord is how the scripts ask for candidates, so they never go out of
// date. Where there is none, they let the shell offer files.
const completeWord = "__complete"

var completionScripts = map[string]string{
	"bash": `_FUNCTION() {
	local IFS=$'\n'
	COMPREPLY=($("${COMP_WORDS[0]}" __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _FUNCTION PROGRAM
`,
	"zsh": `#compdef PROGRAM
_FUNCTION() {
	local -a found
	found=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
	if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _PROGRAM ]]; then _FUNCTION; else compdef _FUNCTION PROGRAM; fi
`,
	"fish": `function _FUNCTION
	set -l words (commandline -opc)
	set -l current (commandline -ct)
	$words[1] __complete $words[2..] "$current" 2>/dev/null | string match -r '.+'
end
complete -c PROGRAM -n '_FUNCTION >/dev/null' -f -a '(_FUNCTION)'
`,
}

var shells = []string{"bash", "zsh", "fish"}

func (con *Console) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands and flags in bash, zsh or fish",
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

// complete returns what the last of words could become.
func complete(app *cli.App, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	before, partial := words[:len(words)-1], words[len(words)-1]
	command := &cli.Command{Subcommands: app.Commands, Flags: app.Flags}
	for _, word := range before {
		if sub := command.Command(word); sub != nil {
			command = sub
		}
	}
	candidates := namesOf(command.VisibleCommands())
	var pending cli.Flag // whose value partial is
	if len(before) > 0 {
		pending = valueFlag(command, before[len(before)-1])
	}
	switch {
	case pending != nil:
		candidates = choicesOf(pending)
	case strings.HasPrefix(partial, "-"):
		candidates = []string{"--help"}
		for _, flag := range command.VisibleFlags() {
			candidates = append(candidates, "--"+flag.Names()[0])
		}
	case command.Name == "completion":
		candidates = slices.Clone(shells)
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool { return !strings.HasPrefix(candidate, partial) })
}

func choicesOf(flag cli.Flag) []string {
	switch f := flag.(type) {
	case *choiceFlag:
		return slices.Clone(f.choices)
	case *choicesFlag:
		return slices.Clone(f.choices)
	}
	return nil
}

package cli

import (
	"os"
	"strings"
	"unicode"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
	"github.com/tangram-gen/tangram-gen/internal/secretref"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A secretReader gets connect's secrets: each from a reference, a variable, a prompt or the next line of standard input.
type secretReader struct {
	*program
	c     *cli.Context
	lines []string // of standard input, that have not been taken
	begun bool
}

func isReference(text string) bool {
	kind, _, _ := strings.Cut(text, ":")
	return kind != text && (kind == "env" || kind == "file" || kind == "exec")
}

// checkFlags refuses a secret in a flag's value.
func (r *secretReader) checkFlags() error {
	for _, flag := range []string{"token", "client-secret", "password"} {
		if value := r.c.String(flag); r.c.IsSet(flag) && value != "-" && !isReference(value) {
			return console.InvalidArguments("other users can see a flag's value; give --%s - to read it from standard input, or env:NAME, file:PATH or exec:COMMAND", flag)
		}
	}
	if r.c.IsSet("private-key") && !isReference(r.c.String("private-key")) {
		return console.InvalidArguments("--private-key is file:PATH, env:NAME or exec:COMMAND, and never the key itself")
	}
	return nil
}

// given returns the secret of a flag, or else of a variable unless that is "". It asks only if the flag says to.
func (r *secretReader) given(flag, variable, what string) (string, error) {
	if r.c.String(flag) == "-" {
		return r.ask(what, false)
	}
	secret, err := r.referenced(flag, variable)
	if err != nil {
		return "", err
	}
	return oneLineSecret(secret, what)
}

// referenced returns what a flag's reference names, or else a variable's secret. It may have many lines.
func (r *secretReader) referenced(flag, variable string) (secret string, err error) {
	switch value := r.c.String(flag); {
	case value != "":
		secret, err = secretref.Resolve(r.c.Context, value)
	case variable != "":
		secret, err = secretref.Getenv(r.c.Context, variable)
	}
	if err != nil {
		return "", console.InvalidArguments("--%s: %v", flag, err)
	}
	return secret, nil
}

// require is like given, but also asks if nothing gives the secret, and refuses an empty one.
func (r *secretReader) require(flag, variable, what string) (string, error) {
	secret, err := r.given(flag, variable, what)
	if err == nil && secret == "" && !r.c.IsSet(flag) {
		secret, err = r.ask(what, false)
	}
	if err == nil && secret == "" {
		return "", console.InvalidArguments("the %s is empty; give it on standard input, or with --%s env:NAME", strings.ReplaceAll(flag, "-", " "), flag)
	}
	return secret, err
}

// ask returns a person's answer, which a terminal shows only if echo. Past the end of standard input it is "".
func (r *secretReader) ask(what string, echo bool) (line string, err error) {
	if console.IsTerminal(r.Stdin) {
		line, err = r.prompt(r.Stdin.(*os.File), what, echo)
	} else if err = r.readLines(); len(r.lines) > 0 {
		line, r.lines = r.lines[0], r.lines[1:]
	}
	if err != nil {
		return "", err
	}
	return oneLineSecret(line, what)
}

// prompt reads in raw mode, which takes a token of any length and leaves the terminal as it was after Ctrl-C.
func (r *secretReader) prompt(terminal *os.File, what string, echo bool) (string, error) {
	before, err := term.MakeRaw(int(terminal.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(terminal.Fd()), before) }()
	console.Printf(r.Stderr, "Enter %s: ", console.Printable(what))
	defer console.Printf(r.Stderr, "\r\n")
	const interrupt, endOfFile, erase = 3, 4, 127
	var line []byte
	for key := make([]byte, 1); ; {
		if _, err := terminal.Read(key); err != nil {
			return "", err
		}
		shown := string(key)
		switch key[0] {
		case '\r', '\n', endOfFile:
			return string(line), nil
		case interrupt:
			return "", console.InvalidArguments("interrupted; nothing was stored")
		case erase, '\b':
			runes := []rune(string(line))
			line, shown = []byte(string(runes[:max(0, len(runes)-1)])), strings.Repeat("\b \b", min(1, len(runes)))
		default:
			line = append(line, key[0])
		}
		if echo {
			console.Printf(r.Stderr, "%s", shown)
		}
	}
}

func (r *secretReader) readLines() error {
	if r.begun {
		return nil
	}
	data, findings := tree.Read("<stdin>", transform.NewReader(r.Stdin, encoding.BOMOverride(transform.Nop)))
	r.begun, r.lines = true, strings.FieldsFunc(strings.TrimSpace(string(data)), func(c rune) bool { return c == '\n' || c == '\r' })
	return findings.Err()
}

// finish refuses lines that nothing has asked for, since a secret may have been broken in two.
func (r *secretReader) finish() error {
	if len(r.lines) > 0 {
		return console.InvalidArguments("standard input has %s too many; each secret must be one line of UTF-8 text", console.Count(len(r.lines), "line"))
	}
	return nil
}

func oneLineSecret(text, what string) (string, error) {
	text = strings.TrimSpace(text)
	if strings.ContainsFunc(text, unicode.IsControl) {
		return "", console.InvalidArguments("%s must be one line of UTF-8 text", what)
	}
	return text, nil
}

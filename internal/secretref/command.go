package secretref

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"
)

// timeout leaves a person the time to unlock a password manager.
const timeout = 25 * time.Second

// run returns what a command prints. It has no shell and no input, and its diagnostics are
// dropped, since they may hold secrets. It runs in the home folder, because the
// current one may be a stranger's project, whose files many programs would obey.
func run(command string, limit time.Duration) (string, error) {
	words, err := split(command)
	if err != nil {
		return "", err
	}
	if isRelative(words[0]) {
		return "", errors.New("the program of exec: must be on PATH, or have an absolute path")
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	output := boundedOutput{stop: cancel}
	process := exec.CommandContext(ctx, words[0], words[1:]...)
	process.Dir, process.Stdout = homeOrRoot(), &output
	process.WaitDelay = time.Second // a daemon that it starts may keep the output open
	err = process.Run()
	name := filepath.Base(words[0])
	switch {
	case output.overflowed:
		return "", fmt.Errorf("%s printed over 1 MiB, which no secret is", name)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return secretIn(output.data, name+" printed nothing")
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s did not end within %v; unlock its store, and try again", name, limit)
	case process.ProcessState == nil:
		return "", fmt.Errorf("%s cannot be started (%w); install it, or give its whole path", name, errors.Unwrap(err))
	}
	return "", fmt.Errorf("%s failed (%w); run the command yourself to see why", name, err)
}

func homeOrRoot() string {
	home, _ := os.UserHomeDir()
	if _, err := os.Stat(home + "/."); home == "" || err != nil { // as a service's user often has
		return string(filepath.Separator)
	}
	return home
}

type boundedOutput struct {
	data       []byte
	stop       func()
	overflowed bool
}

func (b *boundedOutput) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > maxBytes {
		b.overflowed = true
		b.stop()
		return 0, errors.New("too much output")
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

// split cuts a command at spaces outside quotes. Nothing else is special, so a backslash can be part of a Windows path.
func split(command string) (words []string, err error) {
	var word strings.Builder
	quote, inWord := rune(0), false
	for _, r := range command + " " {
		switch {
		case quote == 0 && unicode.IsSpace(r):
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
			continue
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 && r == quote:
			quote = 0
		default:
			word.WriteRune(r)
		}
		inWord = true
	}
	if quote != 0 || len(words) == 0 || words[0] == "" {
		return nil, errors.New("exec: needs a program and its arguments, with every quote closed")
	}
	return words, nil
}

func isRelative(program string) bool {
	return !filepath.IsAbs(program) && filepath.Base(program) != program
}

// withAbsoluteProgram checks a command, and rewrites one whose program is named from the current folder.
func withAbsoluteProgram(command string) (string, error) {
	words, err := split(command)
	if err != nil || !isRelative(words[0]) {
		return command, err
	}
	words[0], err = filepath.Abs(words[0])
	for i, word := range words {
		words[i] = "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
	}
	return strings.Join(words, " "), err
}

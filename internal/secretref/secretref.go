// Package secretref reads the secret that a reference names: env:VAR, file:PATH or exec:COMMAND.
//
// A reference can run a program, so it must be the operator's own text. What a reference gives is
// a value, and is never taken for another reference. No error quotes a reference or a command's output.
package secretref

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes bounds a file and a command's output.
const maxBytes = 1 << 20

// ErrForm says that text is no reference. It may be the secret itself, given by mistake.
var ErrForm = errors.New("must be env:VAR, file:PATH or exec:COMMAND, never its value")

// IsCommand reports whether a reference runs a program.
func IsCommand(reference string) bool { return strings.HasPrefix(reference, "exec:") }

// Normalize checks a reference, and makes its path absolute, so that it means the same in any folder.
func Normalize(reference string) (string, error) {
	switch kind, where, _ := strings.Cut(reference, ":"); {
	case where == "":
	case kind == "env":
		return reference, nil
	case kind == "file":
		path, err := filepath.Abs(where)
		return "file:" + path, err
	case kind == "exec":
		command, err := withAbsoluteProgram(where)
		return "exec:" + command, err
	}
	return "", ErrForm
}

// Resolve returns the secret, which is not empty. A command's is cached; see [Forget].
func Resolve(ctx context.Context, reference string) (string, error) {
	switch kind, where, _ := strings.Cut(reference, ":"); {
	case where == "":
	case kind == "env":
		return secretIn([]byte(os.Getenv(where)), "the variable "+where+" is not set")
	case kind == "file":
		return readFile(where)
	case kind == "exec":
		return commands.get(ctx, where)
	}
	return "", fmt.Errorf("a reference %w", ErrForm)
}

// Forget says that a server has refused the secret, so that its command is run again.
func Forget(reference string) {
	if command, ok := strings.CutPrefix(reference, "exec:"); ok {
		commands.forget(command)
	}
}

func readFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%s is over 1 MiB, which no secret is", path)
	}
	return secretIn(data, path+" is empty")
}

// secretIn returns data without a byte-order mark and its last line ends, in UTF-8.
func secretIn(data []byte, ifEmpty string) (string, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // its decoders replace, and never fail
	if secret := strings.TrimRight(string(text), "\r\n"); secret != "" {
		return secret, nil
	}
	return "", errors.New(ifEmpty)
}

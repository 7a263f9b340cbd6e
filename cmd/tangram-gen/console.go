package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"
)

// A console is where a command's results and complaints go. Standard output is
// text for a person at a terminal, and one JSON envelope for anything else.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	envelopes      bool
	help           bytes.Buffer
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	return &console{stdin: stdin, stdout: stdout, stderr: stderr}
}

// textCommands print an envelope only when asked, because their output ends up in build logs or is a protocol.
var textCommands = []string{"generate", "mcp"}

// choose decides between text and envelopes before the flags are parsed, so
// that a bad flag is reported in the same form as anything else.
func (con *console) choose(args []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	asked := slices.ContainsFunc(args, func(arg string) bool { return arg == "--json" || arg == "-json" || arg == "--json=true" })
	con.envelopes = asked || !isTerminal(con.stdout) && (len(args) == 0 || !slices.Contains(textCommands, args[0]))
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// succeed prints a command's result, as data or through text.
func (con *console) succeed(data any, text func(io.Writer)) error {
	if con.envelopes {
		return con.envelope(map[string]any{"ok": true, "data": data})
	}
	var buf bytes.Buffer
	text(&buf)
	_, err := io.WriteString(con.stdout, printable(buf.String()))
	return err
}

func (con *console) finishHelp() int {
	if con.help.Len() == 0 {
		return 0
	}
	help := con.help.String()
	if err := con.succeed(map[string]string{"help": help}, func(w io.Writer) { printf(w, "%s", help) }); err != nil {
		return con.fail(err)
	}
	return 0
}

// envelope prints one line as Tangram does: compact, in ASCII, with sorted keys.
func (con *console) envelope(fields map[string]any) error {
	fields["schemaVersion"] = "1"
	unsorted, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(unsorted))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err = con.stdout.Write(escapeNonASCII(line.String()))
	return err
}

func escapeNonASCII(text string) []byte {
	escaped := make([]byte, 0, len(text))
	for _, r := range text {
		if r < unicode.MaxASCII {
			escaped = append(escaped, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
	}
	return escaped
}

// printable keeps text from a source or a server from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// printf writes where a failure has nobody to be reported to.
func printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func printJSON(w io.Writer, value []byte) {
	var indented bytes.Buffer
	if json.Indent(&indented, bytes.TrimSpace(value), "", "  ") == nil {
		value = indented.Bytes()
	}
	printf(w, "%s\n", value)
}

// count returns "1 action" or "2 actions".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

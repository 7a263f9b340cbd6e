// Package console is what tangram-gen and tangram-gateway have in common: how
// flags are parsed, and how results, findings and failures are printed.
package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A Console is where a command's results and errors go. Standard output is
// text for a person at a terminal, and one JSON envelope for anything else.
type Console struct {
	Program        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Envelopes      bool // results and failures are printed as JSON
	// CompleteArgument returns what the next argument of a command could be, or is nil.
	CompleteArgument func(c *cli.Context, partial string) []string
	// Transcript, if set, collects what is reported and said.
	Transcript *[]Message

	annotate  bool // findings are GitHub's workflow commands
	sarifPath string
	reported  ir.Findings // for the SARIF log
}

// chooseOutput decides between text and envelopes before the flags are parsed,
// so that a bad flag is reported in the same form as anything else.
func (con *Console) chooseOutput(args, textCommands []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	asked := slices.ContainsFunc(args, func(arg string) bool { return arg == "--json" || arg == "-json" || arg == "--json=true" })
	con.Envelopes = asked || !IsTerminal(con.Stdout) && (len(args) == 0 || !slices.Contains(textCommands, args[0]))
}

// Succeed prints a command's result: data in an envelope, or else what text writes.
func (con *Console) Succeed(data any, text func(io.Writer)) error {
	if con.Envelopes {
		return con.Envelope(data, nil)
	}
	var buf bytes.Buffer
	text(&buf)
	_, err := io.WriteString(con.Stdout, Printable(buf.String()))
	return err
}

// Envelope prints one line as Tangram does: compact, in ASCII, with sorted keys.
func (con *Console) Envelope(data any, failure *agent.Error) error {
	unsorted, err := json.Marshal(agent.NewEnvelope(data, failure))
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
	_, err = con.Stdout.Write(escapeNonASCII(line.String()))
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

// Printable replaces the control characters by which text from a source or a server could drive the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || !unicode.IsControl(r) && !unicode.Is(unicode.Bidi_Control, r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Say prints a line to standard error, after the program's name.
func (con *Console) Say(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	con.transcribe(Message{Line: line})
	Printf(con.Stderr, "%s: %s\n", con.Program, Printable(line))
}

// Printf is [fmt.Fprintf] for a buffer, or a stream whose failure could be reported nowhere.
func Printf(w io.Writer, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// PrintJSON prints a value indented.
func PrintJSON(w io.Writer, value []byte) {
	var indented bytes.Buffer
	if json.Indent(&indented, bytes.TrimSpace(value), "", "  ") == nil {
		value = indented.Bytes()
	}
	Printf(w, "%s\n", value)
}

// Table prints a row for each item, in columns. The heading has tabs between its cells.
func Table[T any](w io.Writer, heading string, items []T, row func(T) []string) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	Printf(columns, "%s\n", heading)
	for _, item := range items {
		Printf(columns, "%s\n", strings.Join(row(item), "\t"))
	}
	_ = columns.Flush() // as in Printf
}

// Count returns "1 action" or "2 actions".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

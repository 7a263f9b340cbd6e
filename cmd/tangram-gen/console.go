package main

import (
	"io"

	shared "github.com/tangram-gen/tangram-gen/internal/console"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A console is the one that both programs share, with this program's commands as its methods.
type console struct {
	shared.Console
	stdin          io.Reader
	stdout, stderr io.Writer
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	return &console{Console: shared.Console{Stdin: stdin, Stdout: stdout, Stderr: stderr}, stdin: stdin, stdout: stdout, stderr: stderr}
}

// textCommands print an envelope only when asked, because their output ends up in build logs or is a protocol.
var textCommands = []string{"init", "generate", "diff", "mcp"}

func (con *console) succeed(data any, text func(io.Writer)) error { return con.Succeed(data, text) }
func (con *console) report(findings ir.Findings, all bool)        { con.Report(findings, all) }

func printf(w io.Writer, format string, args ...any) { shared.Printf(w, format, args...) }

func invalidArguments(format string, args ...any) *failure {
	return shared.InvalidArguments(format, args...)
}

type (
	failure    = shared.Failure
	exitStatus = shared.ExitStatus
)

const (
	codeInternal        = shared.CodeInternal
	codeSourceInvalid   = shared.CodeSourceInvalid
	codeManifestInvalid = shared.CodeManifestInvalid
	codeGraphInvalid    = shared.CodeGraphInvalid
	codeOutputFailed    = shared.CodeOutputFailed
	readingCategory     = shared.ReadingCategory
	policyCategory      = shared.PolicyCategory
)

var (
	arguments     = shared.Arguments
	checkPolicy   = shared.CheckPolicy
	count         = shared.Count
	isTerminal    = shared.IsTerminal
	listed        = shared.Listed
	mostShown     = shared.MostShown
	policyFlags   = shared.PolicyFlags
	policyOf      = shared.PolicyOf
	printable     = shared.Printable
	printJSON     = shared.PrintJSON
	readingFlags  = shared.ReadingFlags
	sourceFailure = shared.SourceFailure
	tally         = shared.Tally
	version       = shared.Version
	withSeverity  = shared.WithSeverity
)

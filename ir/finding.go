package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A Severity says how much a finding matters.
type Severity string

// The severities, from the best to the worst.
const (
	OK      Severity = "ok"      // a check that passed; Tangram reports these
	Note    Severity = "note"    // a decision taken for the user, with nothing lost
	Warning Severity = "warning" // something repaired or weakened; fails under --strict
	Error   Severity = "error"
)

// A Position is a place in a source. Lines and columns start at 1; zero means unknown.
type Position struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// String returns "file:line:col", as far as that is known.
func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line) + ":" + strconv.Itoa(max(p.Column, 1))
}

// A Finding is something a loader has to say about a source. Its message says
// what is wrong and what to do about it.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"` // "area.fault", stable
	Message  string   `json:"message"`
	Path     string   `json:"path"` // Tangram's logical place, such as "GET /orders"; else the file
	Position
}

// String returns "file:line:col: severity: message [code]".
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s: %s [%s]", f.Position, f.Severity, f.Message, f.Code)
}

// Findings collects findings in the order they were made.
type Findings []Finding

// Add records a finding.
func (fs *Findings) Add(severity Severity, at Position, code, format string, args ...any) {
	*fs = append(*fs, Finding{severity, code, fmt.Sprintf(format, args...), at.File, at})
}

// Has reports whether any finding has the given severity.
func (fs Findings) Has(severity Severity) bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == severity })
}

// Err returns the findings of severity Error as one error, or nil if there are none.
func (fs Findings) Err() error {
	if !fs.Has(Error) {
		return nil
	}
	return InvalidError(slices.DeleteFunc(slices.Clone(fs), func(f Finding) bool { return f.Severity != Error }))
}

// An InvalidError lists the findings that make a source unusable.
type InvalidError Findings

// Error returns one finding to a line.
func (e InvalidError) Error() string {
	lines := make([]string, len(e))
	for i, f := range e {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

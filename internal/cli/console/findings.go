package console

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// severities are those that are printed, the worst first.
var severities = []ir.Severity{ir.Error, ir.Warning, ir.Note}

// mostShown is how many findings of one kind are printed before the rest are counted.
var mostShown = map[ir.Severity]int{ir.Error: 20, ir.Warning: 5, ir.Note: 3}

// groupFindings sorts findings into runs of one severity and code: the worst
// first, and otherwise as they first appeared.
func groupFindings(findings ir.Findings) []ir.Findings {
	var groups []ir.Findings
	index := map[[2]string]int{}
	for _, f := range findings {
		if f.Severity == ir.OK {
			continue
		}
		key := [2]string{string(f.Severity), f.Code}
		if _, ok := index[key]; !ok {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], f)
	}
	slices.SortStableFunc(groups, func(a, b ir.Findings) int {
		return cmp.Compare(slices.Index(severities, a[0].Severity), slices.Index(severities, b[0].Severity))
	})
	return groups
}

// Report prints findings to standard error. Unless all are wanted, a long run
// of one kind is cut short and counted.
func (con *Console) Report(findings ir.Findings, all bool) {
	con.transcribe(Message{Findings: findings, All: all})
	excerpts := map[string]tree.Lines{}
	hidden := false
	for _, group := range groupFindings(findings) {
		shown := len(group)
		if most := mostShown[group[0].Severity]; !all && shown > most+1 {
			shown, hidden = most, true
		}
		for _, f := range group[:shown] {
			con.print(f, excerpts)
		}
		if con.sarifPath != "" {
			con.reported = append(con.reported, group...)
		}
		if shown < len(group) {
			Printf(con.Stderr, "... and %d more [%s]\n", len(group)-shown, group[0].Code)
		}
	}
	if hidden {
		Printf(con.Stderr, "%s; --verbose lists them all\n", Tally(findings))
	}
}

// Notify reports one finding about a whole file.
func (con *Console) Notify(severity ir.Severity, file, code, format string, args ...any) {
	var one ir.Findings
	one.Add(severity, ir.Position{File: file}, code, format, args...)
	con.Report(one, true)
}

// ReportErrors reports the errors among findings, and the rest only with --verbose.
func (con *Console) ReportErrors(c *cli.Context, findings ir.Findings) {
	if !c.Bool("verbose") {
		findings = withSeverity(findings, ir.Error)
	}
	con.Report(findings, c.Bool("verbose"))
}

// print adds, on a terminal, the line that f points at. It keeps the files that it reads in files.
func (con *Console) print(f ir.Finding, files map[string]tree.Lines) {
	if con.annotate {
		Printf(con.Stderr, "%s\n", annotation(f))
		return
	}
	w, paint := con.coloured(f.Severity)
	Printf(w, "%s: %s: %s [%s]\n", escapeLine(f.Position.String()), paint(string(f.Severity)), escapeLine(f.Message), f.Code)
	if !IsTerminal(con.Stderr) {
		return
	}
	at := f.Position
	lines, read := files[at.File]
	if info, err := os.Stat(at.File); !read && at.Line > 0 && err == nil && info.Mode().IsRegular() {
		data, _ := tree.ReadFile(at.File) // without it there is just no excerpt
		lines = tree.SplitLines(data)
		files[at.File] = lines
	}
	if text, before := lines.Excerpt(at); text != "" {
		Printf(w, "    %s\n    %s%s\n", text, strings.Repeat(" ", before), paint("^"))
	}
}

func escapeLine(text string) string { return Printable(strings.ReplaceAll(text, "\n", `\n`)) }

// Tally returns "1 error, 2 warnings", or "" if there is nothing to count.
func Tally(findings ir.Findings) string {
	var parts []string
	for _, severity := range severities {
		if n := len(withSeverity(findings, severity)); n > 0 {
			parts = append(parts, Count(n, string(severity)))
		}
	}
	return strings.Join(parts, ", ")
}

func withSeverity(findings ir.Findings, severity ir.Severity) ir.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f ir.Finding) bool { return f.Severity != severity })
}

// Listed returns findings for an envelope, where none is [] and not null.
func Listed(findings ir.Findings) ir.Findings { return append(ir.Findings{}, findings...) }

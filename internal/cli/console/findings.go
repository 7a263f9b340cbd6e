package console

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// severities are those that are printed, the worst first.
var severities = []ir.Severity{ir.Error, ir.Warning, ir.Note}

// groupFindings sorts findings into runs of one severity and code: the worst
// first, and otherwise as they first appeared.
func groupFindings(findings ir.Findings) []ir.Findings {
	var groups []ir.Findings
	index := map[[2]string]int{}
	for _, f := range findings {
		key := [2]string{string(f.Severity), f.Code}
		if _, ok := index[key]; !ok && f.Severity != ir.OK {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		if f.Severity != ir.OK {
			groups[index[key]] = append(groups[index[key]], f)
		}
	}
	slices.SortStableFunc(groups, func(a, b ir.Findings) int {
		return cmp.Compare(slices.Index(severities, a[0].Severity), slices.Index(severities, b[0].Severity))
	})
	return groups
}

// Report prints findings to standard error. Unless all are wanted, a long run
// of one kind is cut short and counted.
func (con *Console) Report(findings ir.Findings, all bool) {
	excerpts := map[string]tree.Lines{}
	hidden := false
	for _, group := range groupFindings(findings) {
		shown := len(group)
		if most := MostShown[group[0].Severity]; !all && shown > most+1 {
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

func (con *Console) print(f ir.Finding, excerpts map[string]tree.Lines) {
	if con.annotate {
		Printf(con.Stderr, "%s\n", annotation(f))
		return
	}
	Printf(con.Stderr, "%s: %s: %s [%s]\n", oneLine(f.Position.String()), con.paint(f.Severity, string(f.Severity)), oneLine(f.Message), f.Code)
	if IsTerminal(con.Stderr) {
		con.excerpt(f, excerpts)
	}
}

func oneLine(text string) string { return Printable(strings.ReplaceAll(text, "\n", `\n`)) }

// MostShown is how many findings of one kind are printed before the rest are counted.
var MostShown = map[ir.Severity]int{ir.Error: 20, ir.Warning: 5, ir.Note: 3}

func (con *Console) excerpt(f ir.Finding, files map[string]tree.Lines) {
	at := f.Position
	lines, read := files[at.File]
	if info, err := os.Stat(at.File); !read && at.Line > 0 && err == nil && info.Mode().IsRegular() {
		data, _ := tree.ReadFile(at.File) // without it there is just no excerpt
		lines = tree.SplitLines(data)
		files[at.File] = lines
	}
	if text, before := lines.Excerpt(at); text != "" {
		Printf(con.Stderr, "    %s\n    %s%s\n", text, strings.Repeat(" ", before), con.paint(f.Severity, "^"))
	}
}

// Tally returns "1 error, 2 warnings", or "" if there is nothing to count.
func Tally(findings ir.Findings) string {
	var parts []string
	for _, severity := range severities {
		if n := len(WithSeverity(findings, severity)); n > 0 {
			parts = append(parts, Count(n, string(severity)))
		}
	}
	return strings.Join(parts, ", ")
}

// WithSeverity returns the findings of one severity.
func WithSeverity(findings ir.Findings, severity ir.Severity) ir.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f ir.Finding) bool { return f.Severity != severity })
}

// Listed returns findings for an envelope, where none is [] and not null.
func Listed(findings ir.Findings) ir.Findings { return append(ir.Findings{}, findings...) }

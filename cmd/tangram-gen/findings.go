package main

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

// report prints findings to standard error. Unless all are wanted, a long run
// of one kind is cut short and counted.
func (con *console) report(findings ir.Findings, all bool) {
	excerpts := map[string]tree.Lines{}
	hidden := false
	for _, group := range groupFindings(findings) {
		shown := len(group)
		if most := mostShown[group[0].Severity]; !all && shown > most+1 {
			shown, hidden = most, true
		}
		for _, f := range group[:shown] {
			printf(con.stderr, "%s\n", printable(strings.ReplaceAll(f.String(), "\n", `\n`)))
			if isTerminal(con.stderr) {
				con.excerpt(f.Position, excerpts)
			}
		}
		if shown < len(group) {
			printf(con.stderr, "... and %d more [%s]\n", len(group)-shown, group[0].Code)
		}
	}
	if hidden {
		printf(con.stderr, "%s; --verbose lists them all\n", tally(findings))
	}
}

var mostShown = map[ir.Severity]int{ir.Error: 20, ir.Warning: 5, ir.Note: 3}

func (con *console) excerpt(at ir.Position, files map[string]tree.Lines) {
	lines, read := files[at.File]
	if info, err := os.Stat(at.File); !read && at.Line > 0 && err == nil && info.Mode().IsRegular() {
		data, _ := tree.ReadFile(at.File) // without it there is just no excerpt
		lines = tree.SplitLines(data)
		files[at.File] = lines
	}
	if text, before := lines.Excerpt(at); text != "" {
		printf(con.stderr, "    %s\n    %s^\n", text, strings.Repeat(" ", before))
	}
}

// tally returns "1 error, 2 warnings", or "" if there is nothing to count.
func tally(findings ir.Findings) string {
	var parts []string
	for _, severity := range severities {
		if n := len(withSeverity(findings, severity)); n > 0 {
			parts = append(parts, count(n, string(severity)))
		}
	}
	return strings.Join(parts, ", ")
}

func withSeverity(findings ir.Findings, severity ir.Severity) ir.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f ir.Finding) bool { return f.Severity != severity })
}

// listed returns findings for an envelope, where none is [] and not null.
func listed(findings ir.Findings) ir.Findings { return append(ir.Findings{}, findings...) }

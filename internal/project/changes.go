package project

import (
	"fmt"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir/diff"
)

func summary(changes []diff.Change) string {
	if len(changes) == 0 {
		return "No changes"
	}
	var counts []string
	for _, class := range diff.Classes {
		counts = append(counts, fmt.Sprintf("%d %s", len(diff.Of(changes, class)), class))
	}
	return strings.Join(counts, ", ")
}

// ChangesText returns the changes one to a line, and their counts.
func ChangesText(changes []diff.Change) string {
	var text strings.Builder
	for _, c := range changes {
		line := strings.TrimPrefix(c.Place+": "+c.Message, ": ")
		fmt.Fprintf(&text, "%s: %s [%s]\n", c.Class, model.Text(line).Line(), c.Code)
	}
	return text.String() + summary(changes) + "\n"
}

// ChangesMarkdown returns the changes as a comment for a pull request, short enough to be posted as one.
func ChangesMarkdown(changes []diff.Change) string {
	const bytesPerClass = 20_000
	var page strings.Builder
	fmt.Fprintf(&page, "### API changes\n\n%s.\n", summary(changes))
	for _, class := range diff.Classes {
		rows := diff.Of(changes, class)
		if len(rows) == 0 {
			continue
		}
		state := " open"
		if class == diff.Compatible {
			state = ""
		}
		fmt.Fprintf(&page, "\n<details%s><summary>%d %s</summary>\n\n| Where | What |\n|---|---|\n", state, len(rows), class)
		for limit := page.Len() + bytesPerClass; len(rows) > 0 && page.Len() < limit; rows = rows[1:] {
			fmt.Fprintf(&page, "| %s | %s |\n", cell(rows[0].Place), cell(rows[0].Message))
		}
		if len(rows) > 0 {
			fmt.Fprintf(&page, "| | and %d more |\n", len(rows))
		}
		page.WriteString("\n</details>\n")
	}
	return page.String()
}

// cell keeps a source's text from being markup or from mentioning anyone.
func cell(text string) string {
	const longest = 300
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "..."
	}
	return strings.ReplaceAll(model.Text(text).Markdown(), "@", "@&#8203;")
}

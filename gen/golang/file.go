package golang

import (
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/code"
)

// A file is Go source in the making. It is written as gofmt would leave it, since parsing
// and printing it again would take longer than all else; tests hold it against gofmt.
// A document's text reaches it only as an identifier, a quoted string or a [comment].
type file struct {
	printer // which records the imports
	*code.Buffer
	packageDoc code.Buffer
	comment    comment
	rows       []row // that wait for the width of their columns
}

func (g *generator) newFile() *file {
	return &file{printer: printer{generator: g, imported: new(importSet)}, Buffer: code.New(), comment: comment{Buffer: code.New()}}
}

// finish returns the file with its package clause and its imports.
func (f *file) finish(path string) gen.File {
	f.comment.Free()
	head := generatedLine + "\n\n" + f.packageDoc.String() + "package " + f.pkg + "\n" + f.importDeclaration()
	return f.Finish(f.stage, path, head)
}

// doc starts a comment, in place of the last.
func (f *file) doc() *comment {
	f.comment.Reset()
	f.comment.irregular = false
	return &f.comment
}

// declare starts a declaration, after a blank line and its doc comment.
func (f *file) declare(doc *comment, pieces ...string) {
	f.Line()
	doc.formatted().writeTo(f.Buffer, "//")
	f.Add(pieces...)
}

// A row is a field or a constant: a name, a type or a value, and perhaps a tag.
type row struct{ name, rest, tag string }

// row adds a line to a struct or a group of constants. Doc may be nil.
func (f *file) row(doc *comment, r row) {
	if doc != nil && doc.Len() > 0 {
		f.endRows() // gofmt aligns nothing across a comment
		doc.writeTo(f.Buffer, "\t//")
	}
	f.rows = append(f.rows, r)
}

// endRows writes the rows that wait, aligned, and then the pieces.
func (f *file) endRows(pieces ...string) {
	var nameWidth, restWidth int
	for _, r := range f.rows {
		nameWidth, restWidth = max(nameWidth, utf8.RuneCountInString(r.name)), max(restWidth, utf8.RuneCountInString(r.rest))
	}
	for _, r := range f.rows {
		f.Add("\t", r.name, gap(r.name, nameWidth), r.rest)
		if r.tag != "" {
			f.Add(gap(r.rest, restWidth), r.tag)
		}
		f.WriteByte('\n')
	}
	f.rows = f.rows[:0]
	f.Add(pieces...)
}

// gap returns the spaces between a cell and the next column.
func gap(cell string, width int) string {
	return strings.Repeat(" ", 1+width-utf8.RuneCountInString(cell))
}

// constants declares a group.
func (f *file) constants(doc *comment, rows []row) {
	if len(rows) == 0 {
		f.declare(doc, "const ()\n")
		return
	}
	f.declare(doc, "const (\n")
	f.rows = append(f.rows, rows...)
	f.endRows(")\n")
}

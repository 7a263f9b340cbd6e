// Package structure finds the mistakes that would make a document describe another API than its
// author meant: a key that is misspelt, misplaced or repeated, and a value of the wrong form.
// A mistake that loses an operation, an input or a constraint is an error.
package structure

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

const (
	codeStructure = "openapi.structure"
	codeKey       = "openapi.key"
	codeReference = "openapi.reference_empty"
	codeExtension = "openapi.extension"
)

// A Checker checks one document, and the parts of other files that it refers to.
// Where a flag is written as in YAML 1.1, such as `required: yes`, it makes the node a boolean.
type Checker struct {
	// Report is called with each finding.
	Report    func(severity ir.Severity, at *tree.Node, code, format string, args ...any)
	InPackage bool // the document is a Tangram package's

	root     *tree.File
	expected map[reference]shape // what the references that may lead to other files stand for
}

type reference struct {
	from *tree.File
	text string
}

// Document checks a document as it was written, without following its references.
func (c *Checker) Document(file *tree.File) {
	c.root, c.expected = file, map[reference]shape{}
	c.object(file.Root, document)
}

// Target checks what a reference has led to in another file.
func (c *Checker) Target(ref, target *tree.Node) {
	if s, ok := c.expected[reference{ref.File, ref.Text}]; ok {
		c.value(target, s)
	}
}

func (c *Checker) fail(at *tree.Node, code, format string, args ...any) {
	c.Report(ir.Error, at, code, format, args...)
}

func (c *Checker) value(n *tree.Node, s shape) {
	switch {
	case s.kind == annotation || n.Is(tree.Null):
	case s.container == tree.Null:
		c.single(n, s.kind)
	case n.Get("$ref").Is(tree.String) || n.Len() == 1 && n.Get("$ref").Is(tree.Null):
		c.reference(n.Get("$ref"), n, s)
	case n.Kind != s.container:
		c.wrongContainer(n, s)
	case s.container == tree.Array:
		for item := range n.Elements() {
			c.value(item, one(s.kind))
		}
	case n.Len() > worthSpreading:
		c.manyEntries(n, s.kind)
	default:
		for entry := range n.Members() {
			c.entry(entry, n, s.kind)
		}
	}
}

const worthSpreading = 128 // entries

// manyEntries checks a large map on all cores, and reports in the order of its entries.
func (c *Checker) manyEntries(n *tree.Node, k kind) {
	type outcome struct {
		reports  []func()
		expected map[reference]shape
	}
	outcomes := make([]outcome, n.Len())
	parallel.For(n.Len(), func(i int) {
		o := &outcomes[i]
		o.expected = map[reference]shape{}
		own := Checker{InPackage: c.InPackage, root: c.root, expected: o.expected}
		own.Report = func(severity ir.Severity, at *tree.Node, code, format string, args ...any) {
			o.reports = append(o.reports, func() { c.Report(severity, at, code, format, args...) })
		}
		own.entry(&n.Items[i], n, k)
	})
	for _, o := range outcomes {
		maps.Copy(c.expected, o.expected)
		for _, report := range o.reports {
			report()
		}
	}
}

func (c *Checker) wrongContainer(n *tree.Node, s shape) {
	switch {
	case isEmpty(n) || s.kind == information:
	case n.Key == "required" && readFlag(n): // as a parameter says it
	case s.container == tree.Array && isIndexed(n): // the loader warns of it
	case s.container == tree.Array:
		c.fail(n, codeStructure, "`%s` must be a list; start each item with a dash and a space", n.Key)
	default:
		c.fail(n, codeStructure, "`%s` must be a map; write each entry as `name: ...`, without a dash", n.Key)
	}
}

func (c *Checker) single(n *tree.Node, k kind) {
	switch k {
	case anything:
	case text:
		if n.Len() > 0 {
			c.fail(n, codeStructure, "%s must be text; put it in quotes, or check the indentation", nameOf(n))
		}
	case flag:
		if !readFlag(n) && !isEmpty(n) {
			c.fail(n, codeStructure, "`%s` is true or false, not %s; correct it", n.Key, brief(n))
		}
	case number:
		if !isNumber(n) && !isEmpty(n) && (!strings.HasPrefix(n.Key, "exclusive") || !readFlag(n)) {
			c.fail(n, codeStructure, "`%s` is a number, not %s; write only its digits, with a point before any decimals", n.Key, brief(n))
		}
	default:
		if n.Is(tree.Object) {
			c.object(n, k)
		} else {
			c.notObject(n, k)
		}
	}
}

// notObject checks a list or a plain value that stands where an object belongs.
func (c *Checker) notObject(n *tree.Node, k kind) {
	switch {
	case isEmpty(n) || k == information:
	case k == schema && readFlag(n):
		n.Kind = tree.Bool // also where it was in quotes
	case k == schema && n.Key == "items" && n.Is(tree.Array): // a tuple, as older drafts write it
		c.value(n, listOf(schema))
	case k == discriminator && n.Is(tree.String): // as Swagger 2.0 writes it
	case strings.Contains(n.Text, "#/"):
		c.fail(n, codeStructure, "%s is text, and not a reference; write `$ref: '#/...'` under it, with a space after the colon", nameOf(n))
	case n.Is(tree.Array):
		c.fail(n, codeStructure, "%s must be %s, and is a list; remove the dashes, or check the indentation", nameOf(n), k)
	default:
		c.fail(n, codeStructure, "%s must be %s, and is %s; write its keys below it, each with a colon and a space", nameOf(n), k, brief(n))
	}
}

// entry checks a member of a map, whose key is its author's choice.
func (c *Checker) entry(n, holder *tree.Node, k kind) {
	extensible := k == pathItem || k == response || !n.Is(tree.Object)
	switch {
	case extensible && mayBeExtension(n.Key) && c.extension(n, kind("`"+holder.Key+"`")):
	case k != pathItem && isPath(n):
		c.misplacedPath(n)
	case k == text && n.Is(tree.Null):
		c.emptyReference(n)
	case (k == response || k == mediaType) && isMisplacedField(n, k):
		c.misplaced(n, kind("`"+holder.Key+"`"))
	case k == schema && !n.Is(tree.Object) && grammar()[schema][n.Key].kind == annotation: // the loader warns of it
	default:
		c.repeated(n)
		c.value(n, one(k))
	}
}

func (c *Checker) object(n *tree.Node, k kind) {
	known := grammar()[k]
	for m := range n.Members() {
		s, ok := known[m.Key]
		if k == pathItem && IsMethod(m.Key) {
			s, ok = one(operation), true
		}
		switch {
		case ok && s.kind == annotation:
		case ok:
			c.repeated(m)
			c.value(m, s)
		case m.Key == "$ref":
			c.reference(m, n, one(k))
		case !c.extension(m, k):
			c.otherKey(m, n, k)
		}
	}
	if k == parameter {
		c.parameter(n)
	}
}

func (c *Checker) reference(ref, holder *tree.Node, s shape) {
	switch above := emptyKeyAbove(ref, holder, s); {
	case above != nil:
		c.fail(ref, codeKey, "`%s` above has no value; if this reference is its value, indent it further", above.Key)
	case ref.Is(tree.Null):
		c.emptyReference(ref)
	case !ref.Is(tree.String):
		c.fail(ref, codeStructure, "`$ref` must be text, such as '#/components/schemas/Name'; correct it")
	case ref.File != c.root || !strings.HasPrefix(ref.Text, "#"):
		c.expected[reference{ref.File, ref.Text}] = s
	}
}

// emptyKeyAbove returns the member before a reference, if that lacks a value which could be one.
func emptyKeyAbove(ref, holder *tree.Node, s shape) *tree.Node {
	for i := 1; i < holder.Len(); i++ {
		above := &holder.Items[i-1]
		if &holder.Items[i] == ref && above.Is(tree.Null) && (s.container == tree.Object || grammar()[grammar()[s.kind][above.Key].kind] != nil) {
			return above
		}
	}
	return nil
}

func (c *Checker) emptyReference(n *tree.Node) {
	c.fail(n, codeReference, "`%s` has no value; put the reference in quotes, since YAML takes `#` for the start of a comment", n.Key)
}

// repeated reports a key whose earlier value the parser has dropped.
func (c *Checker) repeated(n *tree.Node) {
	if earlier := n.Replaced(); !isEmpty(earlier) {
		c.fail(n, codeKey, "this `%s` would replace the one at line %d; join the two, or check the indentation", n.Key, earlier.Line)
	}
}

func (c *Checker) parameter(n *tree.Node) {
	if n.Get("$ref") != nil || n.Len() == 0 {
		return
	}
	in := strings.ToLower(n.Get("in").Str())
	switch in {
	case "body":
		return
	case "path", "query", "querystring", "header", "cookie", "formdata":
	default:
		c.fail(n, codeStructure, "this parameter needs `in`: path, query, header or cookie; correct it, and check that only its first key has a dash")
	}
	if n.Get("name") == nil {
		c.fail(n, codeStructure, "this parameter has no `name`; give it one, and check that only its first key has a dash")
	}
	if inner := n.Get("schema").Get("required"); inner.True() && n.Get("required") == nil && in != "path" {
		c.fail(inner, codeKey, "`required: true` means nothing in a parameter's schema; line it up with the parameter's `name`")
	}
}

// isEmpty reports whether n is missing or holds nothing that could be lost.
func isEmpty(n *tree.Node) bool { return n.Len() == 0 && n.Str() == "" }

// isIndexed reports whether n is a map whose keys are all positions, as tools that merge lists leave behind.
func isIndexed(n *tree.Node) bool {
	return n.Is(tree.Object) && !slices.ContainsFunc(n.Items, func(m tree.Node) bool { return strings.Trim(m.Key, "0123456789") != "" })
}

// isNumber reports whether n is a number, quoted or not.
func isNumber(n *tree.Node) bool { return tree.IsJSONNumber(n.Text) }

// readFlag reports whether n is true or false, and makes it a boolean if it is spelt in another way.
func readFlag(n *tree.Node) bool {
	if n.Text == "true" || n.Text == "false" {
		return true
	}
	switch strings.ToLower(n.Text) {
	case "true", "yes", "y", "on":
		n.Kind, n.Text = tree.Bool, "true"
	case "false", "no", "n", "off":
		n.Kind, n.Text = tree.Bool, "false"
	default:
		return false
	}
	return true
}

func nameOf(n *tree.Node) string {
	if n.Key == "" {
		return "this item"
	}
	return "`" + n.Key + "`"
}

// brief describes a value in a few words.
func brief(n *tree.Node) string {
	switch n.Kind {
	case tree.Array:
		return "a list"
	case tree.Object:
		return "a map"
	}
	const longest = 40
	return strconv.Quote(fmt.Sprintf("%.*s", longest, n.Written()))
}

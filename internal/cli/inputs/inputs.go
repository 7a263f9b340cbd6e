// Package inputs turns the words of a command line, such as title=Moby and
// labels[]=bug, into an action's input, by its schemas. It also completes them.
package inputs

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// The operators, which say how a word's value is read.
const (
	bySchema = "="
	asJSON   = ":="
	fromFile = "@="
)

// A Word gives one place in an input its value.
type Word struct{ path, operator, value string }

// Parse splits each argument at its first "=".
func Parse(args []string) (words []Word, err error) {
	for _, arg := range args {
		w, ok := split(arg)
		switch {
		case !ok || w.path == "":
			return nil, fmt.Errorf("%q is not NAME=VALUE; quote a value that holds a space or a *, and give a JSON object with --input-json", arg)
		case !utf8.ValidString(w.path):
			return nil, fmt.Errorf("the name %q is not UTF-8", w.path)
		}
		words = append(words, w)
	}
	return words, nil
}

func split(arg string) (Word, bool) {
	path, value, ok := strings.Cut(arg, "=")
	for _, operator := range []string{asJSON, fromFile} {
		if bare, marked := strings.CutSuffix(path, operator[:1]); marked {
			return Word{bare, operator, value}, ok
		}
	}
	return Word{path, bySchema, value}, ok
}

// file returns the path of the file that the word may name.
func (w Word) file() (string, bool) {
	if w.operator == fromFile {
		return w.value, true
	}
	return strings.CutPrefix(w.value, "@")
}

// ReadsStdin reports whether the word names standard input as its file.
func (w Word) ReadsStdin() bool {
	path, named := w.file()
	return named && path == standardInput
}

// Options say what words are read against.
type Options struct {
	Graph   *ir.Graph
	Binding *ir.Binding // nil for a body that no schema describes
	Base    *tree.Node  // the object that the words add to, or nil
	Stdin   io.Reader   // nil if it has been read
	Lenient bool        // a value or a field that the schemas refuse is passed on
}

// Build returns the input that words give. An error names the word, and says what to write instead.
func Build(words []Word, opts Options) (*tree.Node, Uploads, error) {
	// A first pass finds the tags of unions, so that the order of the words does not matter.
	tags := newBuilder(opts)
	tags.Lenient = true
	for _, w := range words {
		if _, named := w.file(); !named {
			_ = tags.add(w, nil) // the second pass reports it
		}
	}
	b := newBuilder(opts)
	for _, w := range words {
		if err := b.add(w, &tags.input); err != nil {
			return nil, Uploads{}, err
		}
	}
	return &b.input, b.uploads, nil
}

type builder struct {
	Options
	input      tree.Node
	uploads    Uploads
	stdinTaken bool
	given      map[string]bool // the places that words have set, or set something in
}

func newBuilder(opts Options) *builder {
	b := &builder{
		Options: opts, input: tree.Node{Kind: tree.Object}, given: map[string]bool{},
		uploads: Uploads{map[string]string{}, opts.Stdin}, stdinTaken: opts.Stdin == nil,
	}
	if opts.Base != nil {
		b.input = opts.Base.Clone()
	}
	return b
}

// A place is one value of the input in the making.
type place struct {
	slot
	node  *tree.Node // null until it is set
	known *tree.Node // what the first pass put there
	path  string
}

func (b *builder) add(w Word, known *tree.Node) error {
	p, rest := place{slot: rootSlot(b.Graph, b.Binding), node: &b.input, known: known}, "."+w.path
	for rest != "" {
		to, err := p.next(rest)
		if err == nil {
			p, err = b.enter(p, to)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.path, err) // the value may be a secret
		}
		rest = to.rest
	}
	err := b.set(p, w)
	if err == nil {
		return nil
	}
	if _, named := w.file(); p.secret && (!named || w.operator == bySchema) {
		w.value = "…"
	}
	return fmt.Errorf("%s%s%.100s: %w", w.path, w.operator, strings.ToValidUTF8(w.value, "?"), err)
}

// enter takes one step, and makes the object or the list that it leads through.
func (b *builder) enter(p place, to step) (place, error) {
	kind := tree.Object
	if to.isItem {
		kind = tree.Array
	}
	if p.node.Kind != kind && (p.node.Kind != tree.Null || b.given[p.path]) {
		return p, fmt.Errorf("%s already has a value of another kind; leave one out", p.path)
	}
	p.node.Kind, b.given[p.path] = kind, true
	if to.isItem {
		return b.enterItem(p, to)
	}
	err := p.checkKey(p.path, to)
	if err != nil && (!b.Lenient || p.path == "") {
		return p, err
	}
	if p.node.Get(to.key) == nil {
		p.node.Set(to.key, tree.Node{})
	}
	known := p.known.Get(to.key)
	member, _ := p.member(to.key, known)
	if err != nil {
		member = newSlot(b.Graph, nil, &ir.Schema{})
	}
	path := join(p.path, to.key)
	if to.inBracket && strings.ContainsAny(to.key, ".[") {
		path = p.path + "[" + to.key + "]"
	}
	return place{member, p.node.Get(to.key), known, path}, nil
}

func (b *builder) enterItem(p place, to step) (place, error) {
	index, n := to.index, len(p.node.Items)
	switch {
	case !p.has(isList, isUntyped) && !b.Lenient:
		return p, fmt.Errorf("%s is not a list; leave out the brackets", p.path)
	case index > n:
		return p, fmt.Errorf("items are given in order; the next is %s[%d]", p.path, n)
	case index >= 0:
	case n > 0 && b.goesOnWithLast(p, to.rest):
		index = n - 1
	default:
		index = n
	}
	if index == n {
		p.node.Items = append(p.node.Items, tree.Node{})
	}
	var known *tree.Node
	if p.known.Is(tree.Array) && index < len(p.known.Items) {
		known = &p.known.Items[index]
	}
	return place{p.item(index, known), &p.node.Items[index], known, fmt.Sprintf("%s[%d]", p.path, index)}, nil
}

// goesOnWithLast reports whether a[].b belongs to the item that the words before it began: whether that has no b yet.
func (b *builder) goesOnWithLast(list place, rest string) bool {
	last := len(list.node.Items) - 1
	s, node := list.item(last, nil), &list.node.Items[last]
	if !b.given[fmt.Sprintf("%s[%d]", list.path, last)] {
		return false
	}
	for rest != "" && node.Is(tree.Object) {
		to, err := s.next(rest)
		if err != nil || node.Get(to.key) == nil {
			return true
		}
		s, _ = s.member(to.key, nil)
		node, rest = node.Get(to.key), to.rest
	}
	return node.Is(tree.Array) && strings.HasPrefix(rest, "[") && node != &list.node.Items[last]
}

// set gives a place the word's value. For a list, that is one more item, unless it is the whole list.
func (b *builder) set(p place, w Word) error {
	if b.isItem(p, w) {
		if !b.given[p.path] {
			p.node.Kind, p.node.Items = tree.Array, nil // it replaces the list of the JSON input
		} else if !p.node.Is(tree.Array) {
			*p.node = tree.Node{Key: p.node.Key, Kind: tree.Array, Items: []tree.Node{*p.node}}
		}
		b.given[p.path] = true
		p, _ = b.enterItem(p, step{isItem: true, index: len(p.node.Items)}) // which a list always has
	}
	if b.given[p.path] {
		orList := ""
		if p.has(isUntyped) {
			orList = ", or write " + p.path + "[]=VALUE for each item of a list"
		}
		return fmt.Errorf("%s is given twice; leave one out%s", p.path, orList)
	}
	value, err := b.valueOf(p, w)
	*p.node, b.given[p.path] = tree.Keyed(p.node.Key, value), true
	return err
}

func (b *builder) isItem(p place, w Word) bool {
	if w.operator == asJSON || !p.has(isList) {
		return false
	}
	value, fits := p.typed(w.value)
	if _, named := w.file(); named {
		fits = p.has(isFile, isText)
	}
	return !fits || b.given[p.path] && !value.Is(tree.Array)
}

func (b *builder) valueOf(p place, w Word) (tree.Node, error) {
	path, named := w.file()
	switch {
	case w.operator == asJSON:
		return b.jsonOf(w)
	case named && p.has(isFile):
		return b.upload(path)
	case named && p.has(isBase64):
		data, err := b.read(path)
		return textNode(base64.StdEncoding.EncodeToString(data)), err
	case w.operator == fromFile:
		return b.textOf(p, path)
	case named && namesFile(path): // so that a value from elsewhere never makes us send a file
		return tree.Node{}, fmt.Errorf(`it takes no file; write %[1]s@=FILE to send a file's text, or %[1]s:='"@TEXT"' to send this text`, w.path)
	case p.has(isFile) && (namesFile(w.value) || b.takesOnlyFiles(p)): // the name would be stored as the content
		return tree.Node{}, fmt.Errorf(`it takes a file; write %[1]s=@FILE to send one, or %[1]s:='"TEXT"' to send this text`, w.path)
	}
	return b.typedAt(p, w.value)
}

// takesOnlyFiles reports whether a place is a part of a multipart body, and nothing but a file.
func (b *builder) takesOnlyFiles(p place) bool {
	return b.Binding.Body != nil && b.Binding.Body.Encoding == ir.Multipart && !p.has(func(s *ir.Schema) bool { return !isFile(s) })
}

func (b *builder) typedAt(p place, text string) (tree.Node, error) {
	if !utf8.ValidString(text) {
		return tree.Node{}, errors.New("the text is not UTF-8; convert it, as with iconv")
	}
	value, fits := p.typed(text)
	if !fits && !b.Lenient {
		return value, p.mismatch(p.path, text)
	}
	return value, nil
}

func (b *builder) jsonOf(w Word) (tree.Node, error) {
	path, named := w.file()
	if !named {
		value, err := parseJSON("", []byte(w.value))
		if err != nil {
			return value, fmt.Errorf("%w; put it in single quotes for the shell, or write %s=TEXT for text", err, w.path)
		}
		return value, nil
	}
	data, err := b.read(path)
	if err != nil {
		return tree.Node{}, err
	}
	return parseJSON(path, data)
}

// textOf returns a file's text, whole where the place takes text, and otherwise as if it had been typed.
func (b *builder) textOf(p place, path string) (tree.Node, error) {
	data, err := b.read(path)
	if err != nil {
		return tree.Node{}, err
	}
	data, err = decodeText(data)
	if err != nil {
		return tree.Node{}, err
	}
	if p.has(isText, isUntyped) {
		return textNode(string(data)), nil
	}
	return b.typedAt(p, strings.TrimSpace(string(data)))
}

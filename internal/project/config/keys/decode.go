package keys

import (
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Parse reads a file. The root is nil if there is nothing to decode.
func Parse(path string) (*tree.Node, ir.Findings) {
	data, findings := tree.ReadFile(path)
	if findings.Has(ir.Error) {
		return nil, findings
	}
	file, findings := tree.Parse(path, data)
	if file == nil {
		return nil, findings
	}
	for i, finding := range findings {
		if finding.Code == "source.duplicate_key" { // a second "deny" would hide the first
			findings[i].Severity = ir.Error
		}
	}
	return file.Root, findings
}

// Decode fills the struct that into points to from a file's root, which its findings call what.
func Decode(root *tree.Node, into any, what string) ir.Findings {
	d := &decoder{folder: filepath.Dir(root.Position().File)}
	d.decode(root, reflect.ValueOf(into).Elem(), field{key: what})
	return d.findings
}

// The codes of the findings about a configuration.
const (
	codeKey = "config.key"
	// CodeValue is that of a setting which cannot be what it is.
	CodeValue = ir.CodePolicy
)

// A field is a key of a mapping, as a struct's tags describe it.
type field struct {
	reflect.StructField
	key, doc string
	required bool
	short    bool // a plain value may stand for a mapping with this key alone
	enum     []string
}

// fieldsOf lists the keys of the mapping that t stands for, where that is the value of the key owner.
func fieldsOf(t reflect.Type, owner string) (fields []field) {
	for _, f := range reflect.VisibleFields(t) {
		tag := func(name string) []string {
			return strings.FieldsFunc(f.Tag.Get(name), func(r rune) bool { return r == ',' })
		}
		group, isGroup := reflect.New(f.Type).Interface().(Group)
		switch key := tag("key"); {
		case isGroup:
			names, docs := group.Keys()
			for i, name := range names {
				fields = append(fields, field{StructField: f, key: name, doc: docs[i]})
			}
		case len(key) > 0 && (len(tag("for")) == 0 || slices.Contains(tag("for"), owner)):
			fields = append(fields, field{f, key[0], f.Tag.Get("doc"), slices.Contains(key, "required"), slices.Contains(key, "short"), tag("enum")})
		}
	}
	return fields
}

func isMap(t reflect.Type) bool { return t.Implements(reflect.TypeFor[interface{ isMap() }]()) }

// A decoder fills the format's types from a tree, and carries on after a fault.
type decoder struct {
	folder   string
	findings ir.Findings
}

func (d *decoder) fail(at ir.Position, format string, args ...any) {
	d.findings.Add(ir.Error, at, CodeValue, format, args...)
}

// decode sets v from n, which is the value of f or a part of it.
func (d *decoder) decode(n *tree.Node, v reflect.Value, f field) {
	switch into := v.Addr().Interface().(type) {
	case *ir.Value:
		*into = n.JSON()
	case *Text:
		*into = d.text(n, f)
	case *Path:
		*into = d.path(n, f)
	case *Node:
		into.Node = n
	case Group:
		d.mapping(n, reflect.ValueOf(into.Add(f.key)).Elem(), f)
	case *bool:
		*into = n.True()
		if !*into && n.Str() != "false" {
			d.fail(n.Position(), "%s is true or false, not %s", f.key, describe(n))
		}
	case *int:
		var err error
		*into, err = strconv.Atoi(n.Str())
		if err != nil {
			d.fail(n.Position(), "%s is a whole number, not %s", f.key, describe(n))
		}
	default:
		d.composite(n, v, f)
	}
}

func (d *decoder) composite(n *tree.Node, v reflect.Value, f field) {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), f)
	case v.Kind() == reflect.Struct:
		faults := len(d.findings)
		n = d.mapping(n, v, f)
		if keeper, ok := v.Addr().Interface().(Keeper); ok && len(d.findings) == faults {
			keeper.Keep(n)
		}
	case n.Is(tree.Null): // its entries have been commented out
	case isMap(v.Type()):
		if !n.Is(tree.Object) {
			d.fail(n.Position(), `%s is a mapping, not %s; write each entry as "key: value"`, f.key, describe(n))
		}
		for member := range n.Members() {
			entry := grow(v)
			entry.Field(0).Set(reflect.ValueOf(Text{member.Key, member.Position()}))
			d.decode(member, entry.Field(1), field{key: strconv.Quote(member.Key), enum: f.enum})
		}
	case n.Is(tree.Array):
		for item := range n.Elements() {
			d.decode(item, grow(v), f)
		}
	default: // one item stands for a list of it
		d.decode(n, grow(v), f)
	}
}

func grow(list reflect.Value) (added reflect.Value) {
	list.Set(reflect.Append(list, reflect.Zero(list.Type().Elem())))
	return list.Index(list.Len() - 1)
}

// mapping fills a struct, and returns n in its long form.
func (d *decoder) mapping(n *tree.Node, v reflect.Value, owner field) *tree.Node {
	fields := fieldsOf(v.Type(), owner.key)
	if !n.Is(tree.Object) && !n.Is(tree.Null) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.short })
		if i < 0 {
			d.fail(n.Position(), "%s is a mapping with keys such as %q, not %s", owner.key, fields[0].key, describe(n))
			return n
		}
		long := &tree.Node{Kind: tree.Object, Key: n.Key, File: n.File, Line: n.Line, Column: n.Column}
		long.Set(fields[i].key, *n)
		n = long
	}
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	meant := map[string]bool{}
	for member := range n.Members() {
		if i := slices.Index(keys, member.Key); i >= 0 {
			d.decode(member, v.FieldByIndex(fields[i].Index), fields[i])
		} else if !isIgnored(member.Key) {
			d.unknownKey(member, keys)
		}
		meant[ir.Nearest(member.Key, keys)] = true
	}
	for _, f := range fields {
		if f.required && !meant[f.key] {
			d.findings.Add(ir.Error, n.Position(), codeKey, "%s has no %q; add it", owner.key, f.key)
		}
	}
	return n
}

// isIgnored reports whether a key is for editors, or a place to keep YAML anchors.
func isIgnored(key string) bool { return key == "$schema" || strings.HasPrefix(key, "x-") }

func (d *decoder) unknownKey(member *tree.Node, keys []string) {
	if nearest := ir.Nearest(member.Key, keys); nearest != "" {
		d.findings.Add(ir.Error, member.Position(), codeKey, "there is no key %q; did you mean %q?", member.Key, nearest)
	} else {
		d.findings.Add(ir.Error, member.Position(), codeKey, "there is no key %q here; check its indentation, or use one of %s", member.Key, strings.Join(keys, ", "))
	}
}

func (d *decoder) text(n *tree.Node, f field) Text {
	text := Text{strings.TrimSpace(n.Written()), n.Position()}
	i := slices.IndexFunc(f.enum, func(choice string) bool { return strings.EqualFold(choice, text.Value) })
	switch {
	case i >= 0:
		text.Value = f.enum[i]
	case len(f.enum) > 0:
		d.fail(text.At, "%s is %s, not %s", f.key, strings.Join(f.enum, " or "), describe(n))
		return Text{}
	case text.Value == "":
		d.fail(text.At, "%s needs some text, not %s", f.key, describe(n))
	}
	return text
}

func (d *decoder) path(n *tree.Node, f field) Path {
	p := Path(d.text(n, f))
	if p.Value == "" || loader.IsURL(p.Value) {
		return p
	}
	// A file that was written on Windows must work on a colleague's machine too.
	p.Value = filepath.FromSlash(strings.ReplaceAll(p.Value, `\`, "/"))
	if !filepath.IsAbs(p.Value) {
		p.Value = filepath.Join(d.folder, p.Value)
	}
	return p
}

func describe(n *tree.Node) string {
	switch n.Kind {
	case tree.Null:
		return "nothing"
	case tree.Array:
		return "a list"
	case tree.Object:
		return "a mapping"
	}
	return strconv.Quote(n.Written())
}

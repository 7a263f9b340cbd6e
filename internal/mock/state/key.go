package state

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

const numberNames = "number index iid"

// isAssigned reports whether a key is an id or a number, which no update changes.
func isAssigned(key relation.Key) bool {
	name := key.Variable
	if len(key.Field) > 0 {
		name = key.Field[len(key.Field)-1]
	}
	all := words.Split(name)
	return len(all) > 0 && among(all[len(all)-1], idNames+" "+numberNames)
}

// identify gives a draft its keys and ids. It reports false if the keys that the caller chose are taken.
func (d *draft) identify(sent map[string]any) bool {
	const tries = 1000
	k := d.r.kind
	d.keys = make([]string, len(k.Keys))
	var free []int
	for i, key := range k.Keys {
		if d.keys[i] = d.chosenKey(i, sent); d.keys[i] == "" {
			free = append(free, i)
		} else {
			d.set(key.Field, d.keys[i])
		}
	}
	for n := 0; len(free) > 0 && n < tries; n++ {
		for _, i := range free {
			d.keys[i] = d.newKey(k.Keys[i], n)
		}
		if !d.shelf.slot(d.keys).holds() {
			break
		}
		d.id, d.number = d.id+1, d.number+1
	}
	d.setOtherIDs(sent)
	d.setFullName()
	return len(k.Keys) == 0 || !d.shelf.slot(d.keys).holds()
}

// chosenKey returns the ith key if the request decides it, or else "".
func (d *draft) chosenKey(i int, sent map[string]any) string {
	r, key := d.r, d.r.kind.Keys[i]
	if at := r.kind.depth + i; !r.Elsewhere && at < len(r.values) {
		return r.values[at]
	}
	names := []string{key.Variable}
	if value, _ := fake.At(sent, key.Field); len(key.Field) > 0 && isScalar(value) {
		return d.counted(key, fake.Text(value))
	} else if len(key.Field) > 0 {
		names = append(names, key.Field[0])
	}
	isLast := i == len(r.kind.Keys)-1
	if isLast && !isAssigned(key) && (len(key.Field) == 0 || among(fake.Fold(key.Field[0]), "login username slug name filename")) {
		names = append(names, "username", "login", "slug", "name", "filename", r.kind.Name+"name", "new"+r.kind.Name+"name")
	} else if isLast && len(key.Field) == 0 {
		names = append(names, "id")
	}
	for _, name := range names {
		for _, own := range slices.Sorted(maps.Keys(sent)) {
			if text := fake.Text(sent[own]); fake.Fold(own) == fake.Fold(name) && isScalar(sent[own]) {
				if name == "name" && slices.Equal(key.Field, ir.Path{"slug"}) {
					return strings.Join(words.Split(text), "-")
				}
				return d.counted(key, text)
			}
		}
	}
	if isLast {
		return ""
	} else if r.via() != "" {
		return r.values[len(r.values)-1] // the {org} of /orgs/{org}/repos
	}
	return d.caller(key)
}

// counted keeps the numbers that are given out above one that was chosen.
func (d *draft) counted(key relation.Key, text string) string {
	if n, err := strconv.ParseUint(text, 10, 31); err == nil && countsOnShelf(key) {
		d.number, d.numbered = n, true
	} else if err == nil && isAssigned(key) {
		d.id = n
	}
	return text
}

func countsOnShelf(key relation.Key) bool {
	return len(key.Field) == 1 && among(fake.Fold(key.Field[0]), numberNames)
}

func isScalar(value any) bool {
	switch value := value.(type) {
	case string:
		return value != ""
	case json.Number:
		return true
	}
	return false
}

// caller returns a key that the path leaves to the caller's identity. POST /user/repos takes it from GET /user.
func (d *draft) caller(key relation.Key) string {
	if len(key.Field) == 0 {
		return ""
	}
	for _, m := range slices.Concat([]relation.Member{d.r.Member}, d.r.kind.Creates) {
		if value := d.r.singletonAbove(m.Binding)[key.Field[len(key.Field)-1]]; isScalar(value) {
			return fake.Text(value)
		}
	}
	value, _ := fake.At(d.fields, key.Field)
	return fake.Text(value)
}

// singletonAbove returns the fields of the nearest thing without keys whose path starts b's, or nil.
func (s *Store) singletonAbove(b *ir.Binding) map[string]any {
	for shape := shapeOf(templateOf(b)); strings.Contains(shape, "/"); {
		shape = shape[:strings.LastIndex(shape, "/")]
		if k := s.catalog().shaped[shape]; k != nil && k.Singleton && k.end == 0 && shape != "" {
			if at := s.slotAt(k, nil, false); at.holds() {
				return at.item.fields
			}
			return s.usualItem(k)
		}
	}
	return nil
}

// newKey makes a key in the nth way, which both the item's field and the path admit if any does.
func (d *draft) newKey(key relation.Key, n int) string {
	const fewNames = 5 // after which a number tells them apart
	r, count := d.r, d.id
	if countsOnShelf(key) {
		count, d.numbered = d.number, true
	}
	inPath, name, digits := r.pathSchema(key), key.Variable, strconv.FormatUint(count, 10)
	field := inPath
	if len(key.Field) > 0 {
		field, name = cmp.Or(r.Graph.SchemaAt(d.form.schema, key.Field), inPath), key.Field[len(key.Field)-1]
	}
	var candidates []string
	if r.isCounted(field) || r.isCounted(inPath) || countsOnShelf(key) {
		candidates = []string{digits}
	}
	for _, schema := range []*ir.Schema{field, inPath} {
		if r.Graph.Resolve(schema).Format == "" && r.Graph.Resolve(inPath).Format != "" {
			schema = inPath
		}
		text := fake.Text(d.madeUp(schema, name, isAssigned(key)))
		if n >= fewNames {
			candidates = append(candidates, text+"-"+digits)
		}
		candidates = append(candidates, text)
	}
	for _, text := range append(candidates, digits) {
		if text != "" && (r.Faker.FitsRequest(inPath, text) || isDigits(text) && r.Faker.FitsRequest(inPath, json.Number(text))) && (len(key.Field) == 0 || d.set(key.Field, text)) {
			return text
		}
	}
	d.set(key.Field, candidates[0])
	return cmp.Or(candidates[0], digits)
}

func (d *draft) madeUp(schema *ir.Schema, name string, isID bool) any {
	key := d.r.kind.Path + " " + name + " " + strconv.FormatUint(d.id, 10)
	if isID {
		name = "id"
	}
	if target := d.r.Graph.Resolve(schema); target.Kind == ir.Any && target.Union == nil && len(target.Enum) == 0 {
		schema = anyText
	}
	return d.r.Faker.Value(schema, fake.Options{Key: key, Name: name, Fresh: true})
}

var anyText = &ir.Schema{Kind: ir.String}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func (s *Store) isCounted(schema *ir.Schema) bool {
	target := s.Graph.Resolve(schema)
	return target.Kind == ir.Integer || target.Kind == ir.Number || among(target.Format, "int32 int64 uint32 uint64")
}

// pathSchema returns the schema of the input that takes a key.
func (r *request) pathSchema(key relation.Key) *ir.Schema {
	for _, members := range [][]relation.Member{r.kind.Reads, r.kind.Updates, r.kind.Deletes} {
		for _, m := range members {
			for _, in := range m.Binding.Inputs {
				if in.In == ir.InPath && cmp.Or(in.Wire, in.Name) == key.Variable {
					return in.Schema
				}
			}
		}
	}
	return anything
}

// setOtherIDs makes the ids that are no keys differ from item to item.
func (d *draft) setOtherIDs(sent map[string]any) {
	names := []string{}
	for folded := range strings.FieldsSeq(idNames + " nodeid " + fake.Fold(d.r.kind.Name) + "id") {
		if name := d.form.names[folded]; name != "" {
			names = append(names, name)
		}
	}
	if k := d.r.kind; len(d.form.names) == 0 && !k.Singleton && (len(k.Keys) == 0 || len(k.Keys) == 1 && k.Keys[0].Field == nil) {
		if d.fields["id"] == nil && len(d.keys) == 1 && isAssigned(k.Keys[0]) { // or else the caller could not learn it
			id, _ := d.r.choose(&form{property: func(string) *ir.Schema { return d.r.pathSchema(k.Keys[0]) }}, "", d.keys[0], json.Number(strconv.FormatUint(d.id, 10)))
			d.set(ir.Path{"id"}, id)
		} else if d.fields["id"] == nil && len(d.keys) == 0 {
			d.set(ir.Path{"id"}, strconv.FormatUint(d.id, 10))
		}
	}
	for _, name := range names {
		isKey := slices.ContainsFunc(d.r.kind.Keys, func(key relation.Key) bool { return slices.Equal(key.Field, ir.Path{name}) })
		if schema := d.form.property(name); !isKey && sent[name] == nil && (!d.r.isCounted(schema) || !d.set(ir.Path{name}, strconv.FormatUint(d.id, 10))) {
			d.set(ir.Path{name}, d.madeUp(schema, name, true))
		}
	}
}

func (d *draft) setFullName() {
	if name := d.form.names["fullname"]; name != "" && len(d.keys) > 1 {
		d.set(ir.Path{name}, strings.Join(d.keys, "/"))
	}
}

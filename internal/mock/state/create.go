package state

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/relation"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// Folded names of the times that the store keeps up.
const (
	createdNames = "created createdat createdon createdtime createddate createtime creationtime creationdate datecreated timecreated"
	updatedNames = "updated updatedat updatedon updatedtime updateddate updatetime modified modifiedat modifiedtime lastmodified lastupdated dateupdated"
)

// The clock starts after the times that are made up, and moves a second with each change, so that runs repeat.
const clockStart = 1_735_689_600

// A message is what a request says of an item.
type message struct {
	members map[string]any
	file    *wire.File
}

// message reports false for a body that is about no single item, such as a list.
func (r *request) message() (m message, ok bool) {
	body, _ := fake.At(r.call.Body, r.Sent)
	m.members, m.file = map[string]any{}, r.upload()
	if m.file != nil {
		m.members = r.describe(m.file)
	}
	for _, in := range r.Binding.Inputs {
		if value, given := r.call.Input[in.Name]; given && in.In == ir.InQuery && r.declares(in.Name) {
			m.members[cmp.Or(in.Wire, in.Name)] = value
		}
	}
	members, isObject := withoutFiles(body).(map[string]any)
	maps.Copy(m.members, members)
	return m, isObject || body == nil || m.file != nil
}

// declares reports whether an item has a property of about this name.
func (r *request) declares(name string) bool {
	return slices.ContainsFunc(r.formsOf(r.kind.schema), func(f *form) bool { return f.names[fake.Fold(name)] != "" })
}

func (r *request) converter() *converter {
	body := cmp.Or(r.Binding.Body, &ir.Body{})
	return &converter{Store: r.Store, refer: r.refer, nullRemoves: body.IsMergePatch(), blankClears: body.Encoding == ir.Form && r.role == relation.Update}
}

// refer finds an item by its id or name, in a collection of that noun under one of the path's parents.
func (r *request) refer(noun, text string) *item {
	for _, k := range r.catalog().named[strings.Join(words.Split(noun), " ")] {
		if k.depth != k.parent.last() || k.depth > len(r.values) || !r.of.isUnder(k.parent) {
			continue
		}
		sh := r.shelfAt(k, r.values, false)
		if at := sh.slot([]string{text}); at.holds() {
			return at.item
		}
		for _, at := range sh.held() {
			if isCalled(at.item.fields, text) {
				return at.item
			}
		}
	}
	return nil
}

// isCalled reports whether text is an object's id or name.
func isCalled(fields map[string]any, text string) bool {
	return slices.ContainsFunc([]string{"id", "number", "name", "login", "username", "slug", "key", "title", "uuid"}, func(name string) bool {
		return fields[name] != nil && fake.Text(fields[name]) == text
	})
}

func (r *request) create() *wire.Answer {
	m, ok := r.message()
	if !ok {
		return nil
	}
	it, refusal := r.insert(m, r.converter(), true)
	if refusal != nil {
		return refusal
	}
	answer := r.answer(it, r.createdStatus())
	if answer != nil && answer.Status == http.StatusCreated && len(r.kind.Keys) > 0 {
		answer.Header = http.Header{"Location": {r.location(it)}}
	}
	return answer
}

// createdStatus is 201, unless that is not declared or only the usual success has a body.
func (r *request) createdStatus() int {
	usual, status := wire.Success(r.Binding)
	if created := r.declared(http.StatusCreated); created != 0 && (usual.Encoding == "" || wire.Declared(r.Binding, created).Encoding != "") {
		return created
	}
	return status
}

func (r *request) location(it *item) string {
	location, values := r.call.Base, slices.Concat(r.values[:r.kind.depth], it.keys)
	path, _, _ := strings.Cut(r.kind.Path, "#")
	for literal, name := range ir.SplitTemplate(path) {
		if location += literal; name != "" {
			location, values = location+url.PathEscape(values[0]), values[1:]
		}
	}
	return location
}

// insert stores a new item, or returns why it does not.
func (r *request) insert(m message, c *converter, isNew bool) (*item, *wire.Answer) {
	k, sh := r.kind, r.shelfAt(r.kind, r.values, false)
	f := r.ranked(r.formsOf(k.schema), m.members)[0]
	d := r.newDraft(f, r.start(k, f).fields, sh, 0)
	d.stamp(createdNames + " " + updatedNames)
	d.fields, d.others = c.merge(f, d.fields, m.members)
	d.file, d.isNew = m.file, isNew
	if !d.identify(m.members) {
		return nil, r.duplicate(d.keys)
	}
	it := d.sealed()
	if refusal := r.reserve(it.size + addressCost(r.values) + addressCost(it.keys)); refusal != nil {
		return nil, refusal
	}
	d.keep(it)
	return it, nil
}

func (r *request) duplicate(keys []string) *wire.Answer {
	return r.refuse(fmt.Sprintf("the %s %q already exists", cmp.Or(r.kind.Name, "item"), strings.Join(keys, "/")),
		http.StatusConflict, http.StatusUnprocessableEntity, http.StatusBadRequest)
}

// A draft is an item that is being made.
type draft struct {
	item
	r          *request
	shelf      *shelf // nil if there is none yet
	id, number uint64 // its place among all of its kind, and on its shelf
	numbered   bool
}

// newDraft starts an item that comes after some others which are not stored yet.
func (r *request) newDraft(f *form, fields map[string]any, sh *shelf, after uint64) *draft {
	d := &draft{item: item{form: f, fields: fields, via: r.via()}, r: r, shelf: sh, id: r.kind.count + after + 1, number: after + 1}
	if sh != nil {
		d.number += sh.count
	}
	for i, name := range r.variables[:r.parents()] {
		if !among(fake.Fold(name), idNames+" "+nameNames+" number index") { // which would be the item's own
			if own, _ := f.field(name); f.property(own) != nil && !among(fake.Fold(own), idNames) {
				d.set(ir.Path{own}, r.values[i])
			}
		}
	}
	return d
}

// parents returns the number of the path's variables that are not the item's keys.
func (r *request) parents() int {
	if r.Elsewhere {
		return len(r.values)
	}
	return r.kind.depth
}

// via names the thing under whose path an action stands, if its items are kept elsewhere.
func (r *request) via() string {
	if !r.Elsewhere || len(r.values) <= r.of.depth {
		return ""
	}
	return viaOf(ownerShape(r.Binding), r.values)
}

// keep stores the sealed draft.
func (d *draft) keep(it *item) {
	k := d.r.kind
	sh := d.r.shelfAt(k, d.r.values, true)
	keys := it.keys
	if len(k.Keys) == 0 && !k.Singleton { // nothing addresses it
		keys = []string{strconv.FormatUint(d.r.seq, 10)}
	}
	d.r.put(d.r.slotIn(sh, keys, true), it)
	if k.count = max(k.count, d.id); d.numbered {
		sh.count = max(sh.count, d.number)
	}
}

// set puts a value at a path, if it fits there in some spelling, and reports whether it reads back as it was given.
func (d *draft) set(path ir.Path, value any) bool {
	if len(path) == 0 {
		return false
	}
	name, schema := d.form.field(path[0])
	if schema == nil {
		return false
	}
	converted, ok := (&converter{Store: d.r.Store}).convert(schema, name, fake.With(nil, path[1:], value), d.fields[name])
	if ok {
		d.fields = d.r.changed(d.form, d.fields, map[string]any{name: converted})
	}
	now, _ := fake.At(d.fields[name], path[1:])
	return ok && fake.Text(now) == fake.Text(value)
}

// stamp gives the present time to the fields that have one of some names.
func (d *draft) stamp(names string) {
	now, changes := time.Unix(clockStart+int64(d.r.seq), 0).UTC(), map[string]any{} //nolint:gosec // it counts calls
	for folded := range strings.FieldsSeq(names) {
		if name := d.form.names[folded]; name != "" {
			text := now.Format(time.RFC3339)
			if d.r.Graph.Resolve(d.form.property(name)).Format == "date" {
				text = now.Format(time.DateOnly)
			}
			if value, ok := d.r.choose(d.form, name, text, json.Number(strconv.FormatInt(now.Unix(), 10))); ok {
				changes[name] = value
			}
		}
	}
	d.fields = d.r.changed(d.form, d.fields, changes)
}

// A start is what a new item of a kind has before anything is sent.
type start struct {
	fields map[string]any
	// listed are the values that a list asks for unless it is told otherwise.
	listed map[string]any
}

func (s *Store) start(k *kind, f *form) *start {
	if known, ok := k.starts.Load(f); ok {
		return known.(*start)
	}
	changes, listed := map[string]any{}, map[string]any{}
	for _, m := range slices.Concat(k.Updates, k.Creates) {
		for _, p := range s.settable(m) {
			s.unsent(f, p, changes)
		}
	}
	for _, m := range slices.Backward(k.Lists) {
		for _, in := range m.Binding.Inputs {
			if name := f.names[fake.Fold(in.Name)]; name != "" && in.In == ir.InQuery && !among(fake.Fold(name), notFilters) {
				if value, ok := s.choose(f, name, s.shownBy(in)...); ok {
					listed[name] = value
				}
			}
		}
	}
	for name, value := range listed {
		if p := f.property(name); cmp.Or(p.Default, s.Graph.Resolve(p).Default) == "" {
			changes[name] = value
		}
	}
	known, _ := k.starts.LoadOrStore(f, &start{s.changed(f, f.blank(), changes), listed})
	return known.(*start)
}

// shownBy returns values of a field with which a list shows an item, when the filter on it is left out.
func (s *Store) shownBy(filter *ir.Input) []any {
	if value, has := s.defaultFilter(filter); has {
		return []any{value}
	} else if among(fake.Fold(filter.Name), "state status") {
		return initial(s.Graph.Resolve(filter.Schema).Enum)
	}
	return nil
}

// settable returns the properties that a member's body may have.
func (s *Store) settable(m relation.Member) (all []ir.Property) {
	if body := m.Binding.Body; body != nil && body.Schema != nil {
		for _, v := range s.variants(cmp.Or(s.Graph.SchemaAt(body.Schema, m.Sent), anything)) {
			all = append(all, v.Properties...)
		}
	}
	return slices.DeleteFunc(all, func(p ir.Property) bool { return p.Schema.ReadOnly })
}

// unsent notes what a field is if a request could have set it and did not: its default, or else nothing.
func (s *Store) unsent(f *form, p ir.Property, changes map[string]any) {
	name := f.names[fake.Fold(p.Name)]
	if name == "" {
		return
	}
	own, folded := s.Graph.Resolve(f.property(name)), fake.Fold(name)
	var choices []any
	if value, has := fake.Decode(cmp.Or(p.Schema.Default, s.Graph.Resolve(p.Schema).Default)); has {
		choices = []any{value}
	} else if f.blank()[name] != nil && cmp.Or(f.property(name).Default, own.Default) == "" && own.Kind != ir.Boolean && own.Kind != ir.Array &&
		(own.Kind != ir.Object || len(own.Properties) > 0) && !among(folded, "state status owner user") && !strings.HasPrefix(folded, "default") {
		choices = []any{fake.Absent}
	}
	if value, ok := s.choose(f, name, choices...); ok {
		changes[name] = value
	}
}

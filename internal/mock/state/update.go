package state

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
	"github.com/tangram-gen/tangram-gen/ir/relation"
)

func (r *request) update() *wire.Answer {
	m, isItem := r.message()
	operations, isPatch := jsonPatchOf(r.call.Body)
	if len(r.values) < r.of.end { // at the list's path, where the body has the key
		key, _ := fake.At(m.members, r.of.Keys[0].Field)
		if !isScalar(key) {
			return nil
		}
		r.values = append(r.values, fake.Text(key))
	}
	at := r.find()
	var old *item
	switch {
	case at.holds():
		old = at.item
	case r.kind.Singleton && r.Binding.Method != http.MethodPatch, !r.isMissing(at):
		old = r.presumed()
	case isItem && r.upserts():
		return r.create()
	default:
		return r.notFound()
	}
	if isPatch {
		var err error
		if m.members, err = patched(old.fields, operations); err != nil {
			return r.refuse("the patch cannot be applied: "+err.Error(), http.StatusUnprocessableEntity, http.StatusConflict, http.StatusBadRequest)
		}
	} else if !isItem {
		return nil
	}
	it := r.revised(old, m, isPatch)
	if at.holds() && !slices.Equal(it.keys, old.keys) && at.shelf.slot(it.keys).holds() {
		return r.duplicate(it.keys)
	} else if refusal := r.keepRevised(at, it); refusal != nil {
		return refusal
	}
	return r.answer(it, r.updatedStatus())
}

func (r *request) keepRevised(at *slot, it *item) *wire.Answer {
	need := it.size + addressCost(r.values)
	if at.holds() {
		need = it.size - at.item.size
	}
	if refusal := r.reserve(need); refusal != nil {
		return refusal
	} else if !at.holds() {
		at = r.slotAt(r.kind, r.values, true)
	} else if !slices.Equal(it.keys, at.item.keys) {
		r.move(at, it.keys)
	}
	r.put(at, it)
	return nil
}

func (r *request) updatedStatus() int {
	if _, status := wire.Success(r.Binding); status != http.StatusCreated {
		return status
	}
	return r.declared(http.StatusOK, http.StatusNoContent)
}

// usualItem returns the item that is made up for a kind's read, or nil.
func (s *Store) usualItem(k *kind) map[string]any {
	if len(k.Reads) == 0 {
		return nil
	}
	_, status := wire.Success(k.Reads[0].Binding)
	value, _ := fake.At(s.Usual(k.Reads[0].Target, status), k.Reads[0].At)
	fields, _ := value.(map[string]any)
	return fields
}

// presumed returns an item that is taken to exist, as it has been read so far.
func (r *request) presumed() *item {
	fields := r.usualItem(r.kind)
	forms := r.ranked(r.formsOf(r.kind.schema), fields)
	i := slices.IndexFunc(forms, func(f *form) bool { return r.Faker.Fits(f.schema, fields) })
	if fields == nil || i < 0 {
		i, fields = 0, forms[0].blank()
	}
	d := &draft{item: item{form: forms[i], fields: fields, keys: r.values[r.kind.depth:]}, r: r}
	for i, key := range r.kind.Keys {
		d.set(key.Field, d.keys[i])
	}
	return &d.item
}

// revised returns the next version of an item. The members of a JSON Patch are whole.
func (r *request) revised(old *item, m message, isPatch bool) *item {
	d, c := &draft{item: *old, r: r}, r.converter()
	d.file = cmp.Or(m.file, old.file)
	d.stamp(updatedNames)
	if isPatch {
		c.nullRemoves = true
		d.reset(func(name string) bool { _, sent := m.members[name]; return sent })
	} else if r.Binding.Method == http.MethodPut && r.Binding.Body != nil && m.file == nil {
		d.reset(r.replaces(d.form))
		d.others = nil
	}
	fields, others := c.merge(d.form, d.fields, m.members)
	if d.fields = fields; len(others) > 0 {
		d.others = mergedMaps(d.others, others)
	}
	d.rekey(old)
	return d.sealed()
}

func mergedMaps(a, b map[string]any) map[string]any {
	all := make(map[string]any, len(a)+len(b))
	maps.Copy(all, a)
	maps.Copy(all, b)
	return all
}

// replaces returns whether a PUT sets a field anew even if it does not send it. It does so for all that it could have sent.
func (r *request) replaces(f *form) func(name string) bool {
	settable := map[string]bool{}
	for _, p := range r.settable(r.Member) {
		name, _ := f.field(p.Name)
		settable[name] = true
	}
	return func(name string) bool {
		return (settable[name] || f.property(name) == nil || len(settable) == 0 && !f.property(name).ReadOnly) &&
			!among(fake.Fold(name), idNames+" "+createdNames+" "+updatedNames)
	}
}

// reset gives some fields the values that they have in a new item.
func (d *draft) reset(which func(name string) bool) {
	initial, changes := d.r.start(d.r.kind, d.form).fields, map[string]any{}
	for name := range d.fields {
		if value, has := initial[name]; has && which(name) {
			changes[name] = value
		} else if which(name) {
			changes[name] = fake.Absent
		}
	}
	d.fields = d.r.changed(d.form, d.fields, changes)
}

// rekey takes a new name from the fields, and puts back every other key.
func (d *draft) rekey(old *item) {
	d.keys = slices.Clone(old.keys)
	for i, key := range d.r.kind.Keys {
		before, _ := fake.At(old.fields, key.Field)
		now, _ := fake.At(d.fields, key.Field)
		if len(key.Field) == 0 || fake.Text(now) == fake.Text(before) {
			continue
		}
		if d.r.kind.closed && !isAssigned(key) && isScalar(now) && d.r.sends(key) {
			d.keys[i] = fake.Text(now)
		} else {
			d.set(key.Field, before)
		}
	}
	if !slices.Equal(d.keys, old.keys) {
		d.setFullName()
	}
}

// sends reports whether the request's body gives a key a value.
func (r *request) sends(key relation.Key) bool {
	body, _ := fake.At(r.call.Body, r.Sent)
	members, isObject := body.(map[string]any)
	for name := range members {
		if strings.TrimPrefix(fake.Fold(name), "new") == fake.Fold(key.Field[0]) {
			return true
		}
	}
	return !isObject
}

package model

import "slices"

// A Waiter is a method beside that of a long-running operation. It takes the same
// parameters, starts the work, and returns what the work produces.
type Waiter struct {
	Name Name // within its resource; a back end settles it after all others, so that it renames nothing
	// Result is nil unless the work produces JSON. Binding.Polling.Result tells text and bytes from nothing at all.
	Result *Type
}

func (b *builder) waiter(m *Method) *Waiter {
	p := m.Binding.Polling
	if p == nil {
		return nil
	}
	w := &Waiter{Name: Name{Parts: append(slices.Clip(m.Name.Parts), "and wait"), Kind: "result", Rank: Anonymous, ID: m.Key}}
	if p.Result != nil && p.Result.Schema != nil {
		w.Result = b.typeOf(p.Result.Schema)
	}
	return w
}

// Waiting returns those of r's methods that have a [Waiter].
func (r *Resource) Waiting() []*Method {
	return slices.DeleteFunc(r.Methods(), func(m *Method) bool { return m.Wait == nil })
}

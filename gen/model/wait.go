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

// AsWaiting returns a copy of m that has the result of m.Wait, for writing that as any other's.
func (m *Method) AsWaiting() *Method {
	waiting, binding := *m, *m.Binding
	binding.Result = binding.Polling.Result
	waiting.Binding, waiting.Result = &binding, m.Wait.Result
	return &waiting
}

// SettleWaiters names the waiters among methods, in a scope that has handed out the resource's other names.
func SettleWaiters(scope *Scope, methods []*Method) map[*Method]string {
	waiting := slices.DeleteFunc(slices.Clone(methods), func(m *Method) bool { return m.Wait == nil })
	return SettleMap(scope, waiting, func(m *Method) Name { return m.Wait.Name })
}

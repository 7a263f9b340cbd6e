package model

// markDirections sets In and Out on every declaration.
func (api *API) markDirections() {
	var sent, received []*Type
	for _, r := range api.Resources {
		for _, m := range r.Methods() {
			for _, f := range m.Params {
				sent = append(sent, f.Type)
			}
			received = append(received, m.Result)
			for _, e := range m.Errors {
				received = append(received, e.Type)
			}
			for _, it := range m.Iterators() {
				received = append(received, it.Item)
			}
		}
	}
	for _, w := range api.Webhooks {
		received = append(received, w.Payload)
	}
	mark(sent, func(d *Decl) *bool { return &d.In }, func(f *Field) bool { return !f.ReadOnly })
	mark(received, func(d *Decl) *bool { return &d.Out }, func(f *Field) bool { return !f.WriteOnly })
}

// mark sets a flag on what the queue's types reach through fields that travel their way.
func mark(queue []*Type, flag func(*Decl) *bool, travels func(*Field) bool) {
	for i := 0; i < len(queue); i++ {
		t := queue[i]
		for t != nil && t.Kind != Named {
			t = t.Elem
		}
		if t == nil || *flag(t.Decl) {
			continue
		}
		*flag(t.Decl) = true
		queue = append(queue, t.Decl.Base, t.Decl.Extra)
		for _, f := range t.Decl.Fields {
			if travels(f) {
				queue = append(queue, f.Type)
			}
		}
		for _, v := range t.Decl.Variants {
			queue = append(queue, v.Type)
		}
	}
}

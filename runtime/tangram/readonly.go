package tangram

import "slices"

// A pruning is a value without its readOnly properties, and with its default tags.
// The value is a copy only if it changed, since a union tries several schemas on the original.
type pruning struct {
	value   any
	changed bool
}

func (p *pruning) update(next pruning) {
	if next.changed {
		*p = next
	}
}

// prune drops the readOnly properties of value, at any depth.
func (v *validator) prune(s *schema, value any) pruning {
	p := pruning{value: value}
	if s == nil || typeOf(value)&(typeArray|typeObject) == 0 {
		return p
	}
	if o, ok := value.(*object); ok {
		p.update(v.pruneObject(s, o))
	} else {
		p.update(v.pruneArray(s, itemsOf(value)))
	}
	if s.ref != "" {
		p.update(v.pruneNamed(v.follow(s), p.value))
	}
	for _, part := range s.allOf {
		p.update(v.prune(part, p.value))
	}
	p.update(v.pruneUnion(s, s.anyOf, p.value))
	p.update(v.pruneUnion(s, s.oneOf, p.value))
	p.update(v.prune(v.consequence(s, p.value), p.value))
	for _, d := range s.dependencies {
		if memberOf(p.value, d.name) != nil {
			p.update(v.prune(d.schema, p.value))
		}
	}
	return p
}

func (v *validator) pruneNamed(s *schema, value any) pruning {
	key := visit{s, identity(value)}
	if p, known := v.pruned[key]; known {
		return p
	}
	return remember(&v.pruned, key, v.prune(s, value))
}

func (v *validator) pruneArray(s *schema, items []any) pruning {
	changed := false
	for i, item := range items {
		if p := v.prune(s.item(i), item); p.changed {
			if !changed {
				items, changed = slices.Clone(items), true
			}
			items[i] = p.value
		}
	}
	return pruning{items, changed}
}

func (v *validator) pruneObject(s *schema, o *object) pruning {
	kept := o
	for i, m := range o.members {
		p := pruning{changed: true}
		dropped := slices.Contains(s.readOnly, m.key)
		if !dropped {
			p = v.pruneMember(s, m)
		}
		if p.changed && kept == o {
			kept = &object{members: slices.Clone(o.members[:i])}
		}
		if kept != o && !dropped {
			kept.add(m.key, p.value)
		}
	}
	return pruning{kept, kept != o}
}

func (v *validator) pruneMember(s *schema, m member) pruning {
	property, declared := s.properties[m.key]
	p := v.prune(property, m.value)
	for _, candidate := range s.patternProperties {
		if v.matches(candidate.pattern, m.key) {
			declared = true
			p.update(v.prune(candidate.schema, p.value))
		}
	}
	if !declared {
		p.update(v.prune(s.additional, p.value))
	}
	return p
}

// pruneUnion follows the discriminated alternative, else the first that is valid
// once pruned, else the one whose failures will be reported.
func (v *validator) pruneUnion(s *schema, alternatives []*schema, value any) pruning {
	if chosen := s.tagged(alternatives, value); chosen != nil {
		return v.prune(chosen, value)
	}
	if s.defaultTags != nil && s.lacksTag(value) {
		if p := v.withDefaultTag(s, alternatives, value); p.changed {
			return p
		}
	}
	fitting := v.fitting(alternatives, value)
	for _, alternative := range fitting {
		if p := v.prune(alternative, value); len(fitting) == 1 || v.passes(alternative, p.value) {
			return p
		}
	}
	return pruning{value: value}
}

// withDefaultTag fills in the tag of the only alternative that value can be, if that tag is its default.
func (v *validator) withDefaultTag(s *schema, alternatives []*schema, value any) pruning {
	filled := pruning{value: value}
	var match *schema
	for _, m := range s.tags.members {
		tagged := &object{members: slices.Concat([]member{{s.tag, m.key}}, membersOf(value))}
		alternative := s.tagged(alternatives, tagged)
		candidate := v.prune(alternative, tagged).value
		if alternative == nil || !v.passes(alternative, candidate) {
			continue
		}
		if match != nil && match != alternative {
			return pruning{value: value}
		}
		match = alternative
		if slices.Contains(s.defaultTags, m.key) {
			filled = pruning{candidate, true}
		}
	}
	return filled
}

// writableInput returns the input in the shape that the caller gave it, with the values that validation pruned.
func (x *exchange) writableInput() *object {
	e := x.entry
	if !e.DropsReadOnly && len(e.ReadOnly) == 0 {
		return x.input
	}
	kept, body := new(object), &object{members: membersOf(x.args.body)}
	for _, m := range x.input.members {
		ok := true
		switch in := e.byName[m.key]; {
		case in == nil && m.key == wholeBody && typeOf(m.value) == typeObject:
			given := m.value.(*object)
			m.value = &object{members: slices.DeleteFunc(slices.Clone(body.members), func(field member) bool {
				_, wasGiven := given.get(field.key)
				return !wasGiven
			})}
		case in == nil:
			ok = false
		case in.In == inField:
			m.value, ok = body.get(in.Wire)
		case in.In == inBody:
			m.value = x.args.body
		default:
			if i := slices.IndexFunc(x.args.params, func(a argument) bool { return a.input == in }); i >= 0 {
				m.value = x.args.params[i].value
			}
		}
		if ok {
			kept.add(m.key, m.value)
		}
	}
	return kept
}

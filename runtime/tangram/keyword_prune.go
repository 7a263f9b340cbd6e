package tangram

import "slices"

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

// withoutReturned lets what a read returned be edited and sent back. It removes the properties
// that only the read has, if the input holds most of them. One or two alone are an attempt to
// set what cannot be set, which must not pass in silence.
func (e *entry) withoutReturned(input *object) *object {
	if len(e.Returned) == 0 || len(e.Returned) == 1 && !e.hasMostFields(input) {
		return input
	}
	kept := slices.DeleteFunc(slices.Clone(input.members), func(m member) bool { return slices.Contains(e.Returned, m.key) })
	if dropped := len(input.members) - len(kept); 2*dropped > len(e.Returned) {
		return &object{members: kept}
	}
	return input
}

// hasMostFields tells a read from an attempt to set a property, where only one is not the write's.
func (e *entry) hasMostFields(input *object) bool {
	fields, given := 0, 0
	for _, in := range e.Inputs {
		if in.In == inField {
			fields++
			if _, ok := input.get(in.Name); ok {
				given++
			}
		}
	}
	return 2*given > fields
}

package ir

import "slices"

// RequiredIndex returns [Schema.Requires] for a caller that asks about many names.
// Like the other indexes, it answers in constant time, and for s as it is now.
func (s *Schema) RequiredIndex() func(name string) bool {
	find := indexOf(s.Required, func(name string) string { return name })
	return func(name string) bool { return find(name) >= 0 }
}

// PropertyIndex returns [Schema.Property] for a caller that asks about many names.
func (s *Schema) PropertyIndex() func(name string) *Schema {
	properties := s.Properties
	find := indexOf(properties, func(p Property) string { return p.Name })
	return func(name string) *Schema {
		if i := find(name); i >= 0 {
			return properties[i].Schema
		}
		return nil
	}
}

// InputIndex returns [Binding.Input] for a caller that asks about many names.
func (b *Binding) InputIndex() func(name string) *Input {
	inputs := b.Inputs
	find := indexOf(inputs, func(in *Input) string { return in.Name })
	return func(name string) *Input {
		if i := find(name); i >= 0 {
			return inputs[i]
		}
		return nil
	}
}

// indexOf returns a function that finds the first item with a name, or -1. A short list is faster to scan than to hash.
func indexOf[T any](items []T, nameOf func(T) string) func(name string) int {
	const worthHashing = 32
	if len(items) < worthHashing {
		return func(name string) int {
			return slices.IndexFunc(items, func(item T) bool { return nameOf(item) == name })
		}
	}
	positions := make(map[string]int, len(items))
	for i, item := range slices.Backward(items) {
		positions[nameOf(item)] = i
	}
	return func(name string) int {
		if i, ok := positions[name]; ok {
			return i
		}
		return -1
	}
}

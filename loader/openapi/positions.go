package openapi

import "slices"

// positions numbers distinct keys in the order in which they are added. Nearly
// every list is short, and a short one is faster to scan than to hash.
type positions[K comparable] struct {
	keys  []K
	index map[K]int // of a long list
}

const worthHashing = 32 // keys

// find returns the position of a key, or -1.
func (p *positions[K]) find(key K) int {
	if p.index == nil {
		return slices.Index(p.keys, key)
	}
	if i, ok := p.index[key]; ok {
		return i
	}
	return -1
}

// add returns the position of a key, and whether it is new.
func (p *positions[K]) add(key K) (i int, isNew bool) {
	if i := p.find(key); i >= 0 {
		return i, false
	}
	if len(p.keys) == worthHashing {
		p.index = make(map[K]int, cap(p.keys))
		for i, key := range p.keys {
			p.index[key] = i
		}
	}
	if p.index != nil {
		p.index[key] = len(p.keys)
	}
	p.keys = append(p.keys, key)
	return len(p.keys) - 1, true
}

// distinct removes repeated values, in place, and keeps the order of the rest.
func distinct[T comparable](values []T) []T {
	seen := positions[T]{keys: values[:0]}
	for _, v := range values {
		seen.add(v)
	}
	return seen.keys
}

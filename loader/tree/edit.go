package tree

import "slices"

// Set gives the object n the member key, in the place of one that has that key
// and otherwise last. Pointers to n's members may be stale afterwards.
func (n *Node) Set(key string, value Node) {
	value.Key = key
	if member := n.Get(key); member != nil {
		*member = value
		return
	}
	n.Items = append(n.Items, value)
}

// Without returns n less the given members. It has its own list of items, so
// that [Node.Set] leaves n alone, but shares what lies below them.
func (n *Node) Without(keys ...string) Node {
	rest := *n
	rest.Items = slices.DeleteFunc(slices.Clone(n.Items), func(member Node) bool { return slices.Contains(keys, member.Key) })
	return rest
}

// Clone returns a copy of n that shares nothing with it.
func (n *Node) Clone() Node {
	clone := *n
	clone.Items = slices.Clone(n.Items)
	for i := range clone.Items {
		clone.Items[i] = clone.Items[i].Clone()
	}
	return clone
}

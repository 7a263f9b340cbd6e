package model

import "slices"

// An Iterator is a method that yields items: those of all pages, or of a stream.
type Iterator struct {
	Name Name // within its resource; it yields to an action of the same name
	Item *Type
}

// Iterators returns those of m.All and m.Stream that are set.
func (m *Method) Iterators() []*Iterator {
	return slices.DeleteFunc([]*Iterator{m.All, m.Stream}, func(it *Iterator) bool { return it == nil })
}

// OnlyStreams reports whether m.Stream takes the place of the plain method.
func (m *Method) OnlyStreams() bool { return m.Stream != nil && m.Binding.Stream.Only }

func (b *builder) addIterators(m *Method) {
	beside := func(word, kind string) Name {
		return Name{Parts: append(slices.Clip(m.Name.Parts), word), Kind: kind, Rank: Anonymous, ID: m.Key}
	}
	if m.Binding.Paging != nil {
		m.All = &Iterator{beside("all", "items"), b.typeOf(b.graph.PageItem(m.Binding))}
	}
	if stream := m.Binding.Stream; stream != nil {
		m.Stream = &Iterator{beside("stream", "events"), b.typeOf(stream.Item)}
		if stream.Only {
			m.Stream.Name = m.Name
		}
	}
}

package tree

import (
	"go.yaml.in/yaml/v3"
)

func (b *builder) yaml(text string) (*Node, *fault) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, syntax(top, "%v", err)
	}
	if len(doc.Content) == 0 {
		return nil, empty("holds only comments")
	}
	root := new(Node)
	return root, b.convert(root, doc.Content[0], 0)
}

func (b *builder) convert(n *Node, y *yaml.Node, depth int) (f *fault) {
	n.File, n.Line, n.Column = b.file, int32(y.Line), int32(y.Column)
	if b.values++; depth > maxDepth || b.values > maxValues {
		return tooDeep(placeOf(n))
	}
	switch y.Kind {
	case yaml.AliasNode:
		return b.convert(n, y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind, n.Items = Array, b.allocate(len(y.Content))
		for i := 0; i < len(n.Items) && f == nil; i++ {
			f = b.convert(&n.Items[i], y.Content[i], depth+1)
		}
	case yaml.MappingNode:
		n.Kind, n.Items = Object, b.allocate(len(y.Content)/2)
		for i := range n.Items {
			key, item := y.Content[2*i], &n.Items[i]
			if f = b.convert(item, y.Content[2*i+1], depth+1); f != nil {
				return f
			}
			item.Key, item.Line, item.Column = key.Value, int32(key.Line), int32(key.Column)
		}
		n.Items, f = b.distinct(n.Items)
	default:
		n.Kind, n.Text = String, y.Value
		if number, ok := yamlNumber(y.Value); ok && y.Style == 0 {
			n.Kind, n.Text = Number, number
		} else if y.Tag == "!!bool" {
			n.Kind = Bool
		} else if y.Tag == "!!null" {
			n.Kind, n.Text = Null, ""
		}
	}
	return f
}

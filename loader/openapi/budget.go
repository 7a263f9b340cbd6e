package openapi

import "github.com/tangram-gen/tangram-gen/loader/tree"

// A budget bounds the work of lowering, and so the size of what is generated.
// Merging can make both exponential, and sharing quadratic.
type budget struct {
	spent, limit int
	sized        bool // the limit has been raised to fit the document
}

// spend reports whether there is room for more work.
func (l *lowerer) spend(at *tree.Node, steps int) bool {
	const free, perNode = 1_000_000, 4
	b := &l.budget
	if b.spent > free+b.limit && b.sized {
		return false
	}
	if b.spent += steps; b.spent > free && !b.sized {
		b.sized = true
		for file := range l.locations {
			b.limit += perNode * countNodes(file.Root)
		}
	}
	if b.spent > free+b.limit {
		l.fail(at, "source.limit", "what is merged (by allOf, oneOf or anyOf) or shared around here multiplies out to far more than "+
			"the document holds; refer to large schemas from a property instead of combining or repeating them")
		return false
	}
	return true
}

// spendText accounts for a description, which generated code repeats wherever it applies.
func (l *lowerer) spendText(at *tree.Node, text string) {
	const bytesPerStep = 128
	l.spend(at, len(text)/bytesPerStep)
}

func countNodes(node *tree.Node) int {
	count := 1
	for i := range node.Items {
		count += countNodes(&node.Items[i])
	}
	return count
}

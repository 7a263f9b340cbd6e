package loader

import (
	"bytes"
	"slices"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An ending is how a file's text stops.
type ending struct {
	midLine  bool // without a line break, and not as JSON does
	afterKey bool // on a key without a value
}

func endOf(data []byte) ending {
	tail := bytes.TrimRight(data, " \t\x00")
	content := bytes.TrimRight(tail, " \t\r\n\x00")
	return ending{
		midLine:  len(tail) == len(content) && !bytes.HasSuffix(content, []byte("}")),
		afterKey: bytes.HasSuffix(content, []byte(":")),
	}
}

func lastNode(node *tree.Node) *tree.Node {
	for node.Len() > 0 {
		node = &node.Items[node.Len()-1]
	}
	return node
}

// looksCutOff weighs the signs that a YAML document has lost its end, which
// often leaves it well-formed. No single sign is enough, since whole files
// have each of them.
func looksCutOff(root, last *tree.Node, end ending, findings ir.Findings) bool {
	ragged := end.afterKey && last.Is(tree.Null) || slices.ContainsFunc(findings, func(f ir.Finding) bool {
		return f.File == last.Position().File && f.Line >= last.Position().Line-1 &&
			slices.Contains([]string{"openapi.structure", "openapi.parameter", "schema.malformed", "schema.type"}, f.Code)
	})
	lostDefinitions := root.Get("components").Get("schemas") == nil && root.Get("definitions") == nil &&
		slices.ContainsFunc(findings, func(f ir.Finding) bool { return f.Code == "openapi.reference_dangling" })
	return end.midLine && (ragged || lostDefinitions) || ragged && lostDefinitions
}

package openapi

import (
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// Origins say where the parts of a graph are written. Lowering fills them in if [Options] has them.
// A node may be a copy of the written one, with the same key and position.
type Origins struct {
	// Document is the root file before it was rewritten as OpenAPI 3. Others are those that it refers to.
	Document *tree.File
	Others   []*tree.File
	// Uses are the nodes that ask for a schema, such as a property's own. One may be a mere reference.
	Uses map[*ir.Schema][]*tree.Node
	// Parts are the nodes that were merged into a resolved schema, the most specific last.
	Parts map[*ir.Schema][]*tree.Node
	// Targets holds what each "$ref" and each entry of a discriminator's mapping points at.
	Targets map[*tree.Node]*tree.Node
	// Operations are by route.
	Operations map[string]*tree.Node
	// MediaTypes are all that a response may come in, in lower case and without parameters.
	MediaTypes map[*ir.Response][]string
}

func (o *Origins) begin(file *tree.File) {
	if o == nil {
		return
	}
	root := file.Root.Clone()
	*o = Origins{
		Document: &tree.File{Name: file.Name, Root: &root},
		Uses:     map[*ir.Schema][]*tree.Node{}, Parts: map[*ir.Schema][]*tree.Node{}, Targets: map[*tree.Node]*tree.Node{},
		Operations: map[string]*tree.Node{}, MediaTypes: map[*ir.Response][]string{},
	}
}

func (o *Origins) noteUses(s *ir.Schema, uses []rawSchema) {
	if o != nil {
		o.Uses[s] = nodesOf(uses)
	}
}

func (o *Origins) noteParts(s *ir.Schema, c *conjunction) {
	if o != nil {
		o.Parts[s] = nodesOf(c.parts)
	}
}

func (o *Origins) noteCopy(to, from *ir.Schema) {
	if o != nil {
		o.Parts[to] = o.Parts[from]
	}
}

func (o *Origins) noteTarget(ref, target *tree.Node) {
	if o != nil && target != nil {
		o.Targets[ref] = target
	}
}

func (o *Origins) noteMedia(r rawResponse) {
	if o == nil {
		return
	}
	for _, m := range r.media {
		o.MediaTypes[r.Response] = append(o.MediaTypes[r.Response], m.baseType)
	}
}

func (o *Origins) finish(d *Document) {
	if o == nil {
		return
	}
	o.Others = d.others
	for _, op := range d.operations {
		o.Operations[op.route()] = op.Node
	}
}

func nodesOf(schemas []rawSchema) (nodes []*tree.Node) {
	for _, s := range schemas {
		if s.node != nil {
			nodes = append(nodes, s.node)
		}
	}
	return nodes
}

package openapi

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"net/http"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
	"github.com/tangram-gen/tangram-gen/loader/openapi/naming"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// The codes of the findings about an effect that was inferred.
const (
	CodeMutatingRead = "effect.mutating_read"
	CodeReadingPost  = "effect.reading_post"
)

// Lower returns the graph of a bare document, for which it derives what a
// manifest would say. The graph is nil if the findings hold an error.
func Lower(file *tree.File, opts Options) (*ir.Graph, ir.Findings) {
	draft, findings := NewDraft(file, opts)
	if draft == nil {
		return nil, findings
	}
	g, notes := draft.Finish()
	return g, append(findings, notes...)
}

// NewDraft is as much of [Lower] as reads the tree. The draft is nil if the findings hold an error.
func NewDraft(file *tree.File, opts Options) (*Draft, ir.Findings) {
	d := Open(file, opts)
	if d.findings.Has(ir.Error) {
		return nil, d.findings
	}
	g := d.header()
	d.checkOperations()
	named := make([]naming.Operation, len(d.operations))
	for i, op := range d.operations {
		named[i] = naming.Operation{Method: op.Method, Path: op.Path, Node: op.Node}
	}
	names := naming.Assign(file.Root, named)
	// Binding leaves the other cores idle.
	rootHash := parallel.Start(func() []byte {
		hash := hashOf(file.Root)
		go readlog.HashNow() // nothing here waits for it
		return hash
	})
	for i, name := range names {
		a := &ir.Action{ID: ir.ActionID(g.Package.ID, name.Resource, name.Action), Resource: name.Resource, Name: name.Action, Formerly: name.Formerly}
		b := d.Bind(d.operations[i], a)
		a.Summary, a.Description, a.Bindings = b.Summary, b.Description, []*ir.Binding{b}
		d.setEffect(a, d.operations[i], name.Inference)
		g.Actions = append(g.Actions, a)
	}
	g.Resources = d.resources(g.Actions)
	findings := d.Finish(g)
	g.Package.Digest = digest(rootHash(), d.others)
	if findings.Has(ir.Error) {
		return nil, findings
	}
	draft := &Draft{g, make([]operationPlace, len(d.operations))}
	parallel.For(len(d.operations), func(i int) {
		op := d.operations[i]
		markParameters(op, g.Actions[i].Bindings[0])
		draft.places[i] = operationPlace{op.Method, op.Path, op.Node.Position()}
	})
	return draft, findings
}

func (d *Document) header() *ir.Graph {
	info := d.follow(d.root.Root.Get("info"))
	name := naming.DocumentName(info.Get("title").Str())
	return &ir.Graph{
		Name: name,
		Package: ir.Package{
			ID:          "openapi/" + name,
			Version:     cmp.Or(info.Get("version").Written(), "0"),
			Title:       info.Get("title").Str(),
			Description: info.Get("description").Str(),
		},
		Provenance: ir.Provenance{Origin: ir.FromOpenAPI, Authority: "development"},
		Actions:    []*ir.Action{},
	}
}

// checkOperations reports what a manifest's own checks would.
func (d *Document) checkOperations() {
	root := d.root.Root
	if len(d.operations) == 0 {
		if root.Get("paths").Is(tree.Object) || !d.legacy && root.Get("webhooks").Len()+root.Get("components").Len() > 0 {
			d.warn(root, "openapi.paths", "the document has no operations, so there is nothing to call; add some under `paths`")
		} else {
			d.fail(root, "openapi.paths", "the document has no `paths` object; check that the file is complete")
		}
	}
	first := map[string]*Operation{}
	for _, op := range d.operations {
		if other := first[op.ID]; other == nil {
			first[op.ID] = op
		} else if op.ID != "" {
			d.warn(op.Node.Get("operationId"), "openapi.operation_id_duplicate",
				"%s has the same id as %s, %q; give it another, or call these two by action or route", op.route(), other.route(), op.ID)
		}
	}
}

func (d *Document) setEffect(a *ir.Action, op *Operation, inferred naming.Inference) {
	defer d.within(op)()
	const extension = "x-tangram-effect"
	if written := cmp.Or(op.Node.Get(extension), op.item.Get(extension)); written != nil {
		effect, ok := ir.ParseEffect(written.Text)
		if !ok {
			d.fail(written, "effect.unknown", "%s is not an effect; write Stateless, Reversible or Irreversible", written.JSON())
		}
		SetEffect(a, effect)
		return
	}
	SetEffect(a, inferred.Effect)
	a.EffectInferred = true
	if inferred.Verb != "" {
		d.warn(op.Node, CodeMutatingRead, "%s counts as Irreversible although it is a %s, because of the verb %q; "+
			"set its effect with x-tangram-effect or --effect '%s=EFFECT'", a.Ref(), op.Method, inferred.Verb, a.Ref())
	}
	a.LikelyRead = inferred.LooksLikeRead
}

// SetEffect gives an action of a bare document an effect, and what follows from it.
func SetEffect(a *ir.Action, effect ir.Effect) {
	method := a.Bindings[0].Method
	a.Effect, a.EffectInferred, a.LikelyRead = effect, false, false
	a.RequiresConfirmation = effect != ir.Stateless
	a.Idempotent = effect == ir.Stateless || method == http.MethodPut || method == http.MethodDelete
}

// resources lists the actions' resources, each described by the tag of its name.
func (d *Document) resources(actions []*ir.Action) []ir.Resource {
	descriptions := map[string]string{}
	for tag := range d.root.Root.Get("tags").Elements() {
		descriptions[words.Pascal(words.Split(tag.Get("name").Str()))] = tag.Get("description").Str()
	}
	var resources []ir.Resource
	for _, a := range actions {
		resources = append(resources, ir.Resource{Name: a.Resource, Description: descriptions[a.Resource]})
	}
	return distinct(resources)
}

// digest covers what the files say and not how they were saved, so that line
// ends, comments or a change from YAML to JSON leave generated code alone.
func digest(rootHash []byte, others []*tree.File) string {
	sum := sha256.New()
	sum.Write(rootHash)
	for _, file := range others {
		sum.Write(hashOf(file.Root))
	}
	return "sha256:" + hex.EncodeToString(sum.Sum(nil))
}

func hashOf(root *tree.Node) []byte {
	const batch = 16 << 10
	sum, pending := sha256.New(), make([]byte, 0, 2*batch)
	var write func(n *tree.Node)
	write = func(n *tree.Node) {
		b := append(pending, byte(n.Kind))
		for _, size := range [...]int{len(n.Key), len(n.Text), len(n.Items)} {
			b = binary.AppendUvarint(b, uint64(size))
		}
		pending = append(append(b, n.Key...), n.Text...)
		if len(pending) >= batch {
			sum.Write(pending)
			pending = pending[:0]
		}
		for i := range n.Items {
			write(&n.Items[i])
		}
	}
	write(root)
	sum.Write(pending)
	return sum.Sum(nil)
}

// readSecretMark reads the keywords that call a value secret: x-sensitive, x-secret, and
// any extension that ends in either word. Only x-tangram-secret can say the opposite.
func readSecretMark(s *ir.Schema, keyword *tree.Node) {
	if !keyword.Is(tree.Bool) || keyword.Key == "required" {
		return
	}
	switch name := strings.ReplaceAll(strings.ToLower(keyword.Key), "_", "-"); {
	case name == "x-tangram-secret":
		s.Secret, s.Public = keyword.True(), !keyword.True()
	case strings.HasSuffix(name, "-sensitive") && !strings.HasSuffix(name, "-case-sensitive"), strings.HasSuffix(name, "-secret"):
		s.Secret = s.Secret || keyword.True() && !s.Public
	}
}

// markParameters reads what stands beside a parameter's schema.
func markParameters(op *Operation, b *ir.Binding) {
	for _, in := range b.Inputs {
		marks := ir.Schema{Secret: in.Schema.Secret, Public: in.Schema.Public}
		for keyword := range op.parameter(in.In, in.Wire).Members() {
			readSecretMark(&marks, keyword)
		}
		if marks.Secret != in.Schema.Secret || marks.Public != in.Schema.Public {
			marked := *in.Schema
			marked.Secret, marked.Public = marks.Secret, marks.Public
			in.Schema = &marked
		}
	}
}

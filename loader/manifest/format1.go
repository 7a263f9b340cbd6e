package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/manifest/internal/format1"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// ReadFormat1 reads a graph that any release of Tangram's SDK wrote, keeping
// the names of its inputs. The graph is nil exactly when the findings hold an error.
func ReadFormat1(file *tree.File) (*ir.Graph, ir.Findings) {
	r := &graphReader{root: value{whole: true}.withNode(file.Root)}
	if !r.check() {
		return nil, r.findings
	}
	g := r.header()
	doc := openapi.Open(&tree.File{Name: file.Name, Root: r.document()}, openapi.Options{Origin: ir.FromManifest, Derived: true})
	operations := doc.Operations()
	for a := range r.root.get("actions").items() {
		action := r.action(a)
		for b := range a.get("bindings").items() {
			operations[0].ID = b.text("operationId")
			action.Bindings = append(action.Bindings, r.restore(doc.Bind(operations[0], action), b))
			operations = operations[1:]
		}
		g.Actions = append(g.Actions, action)
		if resource := (ir.Resource{Name: action.Resource}); !slices.Contains(g.Resources, resource) {
			g.Resources = append(g.Resources, resource)
		}
	}
	r.findings = append(r.findings, doc.Finish(g)...)
	if r.findings.Has(ir.Error) {
		return nil, r.findings
	}
	return g, r.findings
}

type graphReader struct {
	root     value
	findings ir.Findings
}

// check reports the first error of the header, or else the first of each action.
func (r *graphReader) check() bool {
	errs := []error{graphShape()(r.root)}
	if errs[0] == nil {
		shape := graphActionShape(r.root.get("package").text("id"), set{})
		for a := range r.root.get("actions").items() {
			errs = append(errs, shape(a))
		}
	}
	for _, err := range errs {
		if err != nil {
			r.findings.Add(ir.Error, positionOf(err, r.root.at), "graph.invalid", "%v; build the graph again from its package", err)
		}
	}
	return r.findings == nil
}

func (r *graphReader) header() *ir.Graph {
	pkg, needs := r.root.get("package"), r.root.get("runtimeRequirements")
	g := &ir.Graph{
		Name:    graphName(pkg.text("id")),
		Package: ir.Package{ID: pkg.text("id"), Version: pkg.text("version"), Digest: pkg.text("digest")},
		Provenance: ir.Provenance{
			Origin:              ir.FromManifest,
			ManifestSpecVersion: r.root.text("manifestSpecVersion"),
			Authority:           cmp.Or(r.root.text("authority"), "unknown"),
			DevelopmentOnly:     r.root.Get("developmentOnly").True(),
		},
		Requirements: ir.Requirements{
			Backend:              needs.text("backend"),
			Settings:             requirementsIn(needs.get("settings")),
			Secrets:              requirementsIn(needs.get("secrets")),
			InfrastructureClaims: requirementsIn(needs.get("infrastructureClaims")),
		},
		Actions: []*ir.Action{},
	}
	if ui := r.root.Get("ui"); ui.Len() > 0 {
		g.UI = ui.JSON()
	}
	return g
}

func (r *graphReader) action(a value) *ir.Action {
	effect := ir.Effect(a.text("effect"))
	return &ir.Action{
		ID:                   a.text("id"),
		Resource:             a.text("resourceType"),
		Name:                 a.text("name"),
		Summary:              summary(a.text("description")),
		Description:          a.text("description"),
		Effect:               effect,
		Idempotent:           a.Get("idempotent").True(),
		RequiresConfirmation: a.Get("requiresConfirmation").True() || effect == ir.Irreversible,
		Privileges:           a.texts("requiredPrivileges"),
	}
}

// document rewrites the bindings as an OpenAPI document, so that they are
// lowered like any other. Each has a path item of its own, even if paths repeat.
func (r *graphReader) document() *tree.Node {
	paths := r.root.NewObject("paths")
	for a := range r.root.get("actions").items() {
		for b := range a.get("bindings").items() {
			paths.Items = append(paths.Items, b.NewObject(b.text("path"), operationOf(b)))
		}
	}
	document := r.root.NewObject("", r.root.NewString("openapi", "3.1.0"), paths)
	return &document
}

func operationOf(b value) tree.Node {
	schema := b.get("inputSchema")
	required := schema.texts("required")
	parameters, fields, requiredFields := b.NewArray("parameters"), b.NewObject("properties"), b.NewArray("required")
	var body *tree.Node
	bodyRequired := b.Get("bodyRequired").True()
	for member := range b.Get("inputBindings").Members() {
		in, isRequired := b.withNode(member), slices.Contains(required, member.Key)
		own := in.schemaOf(schema.Get("properties").Get(member.Key))
		if in.text("location") != "body" {
			p := in.NewObject("", in.NewString("in", in.text("location")), *in.Get("name"), in.NewBool("required", isRequired), own)
			if explode := in.Get("explode"); explode != nil {
				p.Items = append(p.Items, *explode)
			}
			parameters.Items = append(parameters.Items, p)
			continue
		}
		bodyRequired = bodyRequired || isRequired
		if !in.has("name") {
			body = &own
			continue
		}
		own.Key = in.text("name")
		fields.Items = append(fields.Items, own)
		if isRequired {
			requiredFields.Items = append(requiredFields.Items, in.NewString("", own.Key))
		}
	}
	if body == nil && (fields.Len() > 0 || bodyRequired) {
		object := b.NewObject("schema", b.NewString("type", "object"), fields, requiredFields, b.NewBool("additionalProperties", false))
		body = &object
	}
	success := b.NewObject("2XX", b.contentOf(b.schemaOf(b.child("outputSchema").Node)))
	op := b.NewObject(b.text("method"), parameters, b.NewObject("responses", success))
	if body != nil {
		op.Items = append(op.Items, b.NewObject("requestBody", b.NewBool("required", bodyRequired), b.contentOf(*body)))
	}
	return op
}

// restore gives a lowered binding the inputs that the graph names.
func (r *graphReader) restore(lowered *ir.Binding, b value) *ir.Binding {
	declared := b.get("inputBindings")
	if lowered.Result != nil && !b.has("outputSchema") {
		lowered.Result.Accept, lowered.Result.Optional = "application/json", true // the graph does not say
	}
	names := map[[2]string]string{}
	for in := range declared.Members() {
		names[[2]string{in.Get("location").Str(), in.Get("name").Str()}] = in.Key
	}
	if body := lowered.Body; body != nil {
		lowered.Inputs = withBody(lowered.Inputs, body, names[[2]string{"body", ""}])
	}
	for _, in := range lowered.Inputs {
		location := in.In
		if location == ir.InField {
			location = ir.InBody
		}
		in.Name = cmp.Or(names[[2]string{string(location), in.Wire}], in.Name)
	}
	for p := range b.Get("inputSchema").Get("properties").Members() {
		if declared.Get(p.Key) == nil {
			r.findings.Add(ir.Warning, p.Position(), "graph.unbound_input", "the input %q is left out, since inputBindings does not say where it goes; add it there", p.Key)
		}
	}
	return lowered
}

// withBody undoes the flattening of a body that the graph takes whole, under the given name.
func withBody(inputs []*ir.Input, body *ir.Body, whole string) []*ir.Input {
	if whole == "" {
		if !body.Flat { // a required body with no inputs, which is sent as {}
			body.Flat, inputs = true, slices.DeleteFunc(inputs, func(in *ir.Input) bool { return in.In == ir.InBody })
		}
		return inputs
	}
	body.Flat, inputs = false, slices.DeleteFunc(inputs, func(in *ir.Input) bool { return in.In == ir.InField || in.In == ir.InBody })
	return append(inputs, &ir.Input{Name: whole, In: ir.InBody, Required: body.Required, Description: body.Schema.Description, Schema: body.Schema})
}

func (v value) schemaOf(schema *tree.Node) tree.Node {
	if schema == nil {
		return v.NewObject("schema")
	}
	return tree.Keyed("schema", *schema)
}

func (v value) contentOf(schema tree.Node) tree.Node {
	return v.NewObject("content", v.NewObject("application/json", schema))
}

// graphShape is the shape of a format 1 graph, apart from its actions.
func graphShape() shape {
	requirements := optional(listOf(object(field("name", isString), ifPresent("required", isBoolean))))
	return object(
		field("formatVersion", oneOf("1")),
		field("manifestSpecVersion", isName),
		field("package", object(field("id", isPackageID), fields(isName, "version", "digest"))),
		field("actions", listOf(object())),
		ifPresent("authority", oneOf("development", "publishing", "unknown")),
		ifPresent("developmentOnly", isBoolean),
		ifPresent("ui", object()),
		ifPresent("runtimeRequirements", object(
			field("backend", optional(isString)),
			fields(requirements, "settings", "secrets", "infrastructureClaims"),
		)),
	)
}

// graphActionShape is the shape of an action of a format 1 graph. It adds the action's ids to a set.
func graphActionShape(packageID string, ids set) shape {
	return func(a value) error {
		id := ir.ActionID(packageID, a.text("resourceType"), a.text("name"))
		return object(
			fields(isName, "resourceType", "name"),
			field("id", isID(id, ids)),
			field("description", isString),
			field("effect", oneOf("Stateless", "Reversible", "Irreversible")),
			field("idempotent", isBoolean),
			ifPresent("requiresConfirmation", isBoolean),
			ifPresent("requiredPrivileges", listOf(isName)),
			field("bindings", listOf(bindingShape(id, ids))),
			field("bindings", func(v value) error { return expect(v, v.Len() > 0, "a list that is not empty") }),
		)(a)
	}
}

func bindingShape(actionID string, ids set) shape {
	return func(b value) error {
		return object(
			field("operationId", isName),
			field("id", isID(ir.BindingID(actionID, b.text("operationId")), ids)),
			field("method", func(v value) error { return expect(v, format1.IsMethod(v.Str()), "an HTTP method") }),
			field("path", func(v value) error {
				return expect(v, format1.IsSafePath(v.Str()), "a path that starts with / and has no . or .. segment")
			}),
			field("inputSchema", object()),
			field("outputSchema", optional(object())),
			ifPresent("bodyRequired", isBoolean),
			ifPresent("inputBindings", inputsShape),
		)(b)
	}
}

func inputsShape(inputs value) error {
	err := mapOf(inputShape)(inputs)
	targets, bodies := set{}, 0
	for member := range inputs.Members() {
		in := inputs.get(member.Key)
		target := in.text("location") + " " + in.text("name")
		if in.text("location") == "body" {
			bodies++
		}
		clash := targets.seenBefore(target) || targets["body "] && bodies > 1
		err = cmp.Or(err, expect(in, member.Key != "" && !clash, "a named input for a part of the request that no other fills"))
	}
	return err
}

func inputShape(in value) error {
	if in.text("location") == "body" {
		absent := func(v value) error { return expect(v, false, "left out of a body input") }
		return object(field("name", optional(isName)), ifPresent("style", absent), ifPresent("explode", absent))(in)
	}
	return object(
		field("location", oneOf("path", "query", "header", "body")),
		field("name", isName),
		ifPresent("style", oneOf(format1.Style(in.text("location")))),
		ifPresent("explode", isBoolean),
	)(in)
}

// ifPresent is a field that may be left out, but may not be null.
func ifPresent(key string, s shape) shape {
	return func(v value) error {
		if v.Get(key) == nil {
			return nil
		}
		return s(v.get(key))
	}
}

func isName(v value) error {
	return expect(v, v.Is(tree.String) && v.Text != "", "a string that is not empty")
}

func isPackageID(v value) error {
	group, name, _ := strings.Cut(v.Str(), "/")
	return expect(v, group != "" && name != "" && !strings.Contains(name, "/"), "group/name")
}

func isID(want string, ids set) shape {
	return func(v value) error {
		return cmp.Or(expect(v, v.Str() == want, strconv.Quote(want)), expect(v, !ids.seenBefore(want), "unique"))
	}
}

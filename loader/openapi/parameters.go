package openapi

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

func (b *binder) parameters() {
	t := b.template()
	if t.text != b.op.Path {
		b.binding.Template = t.text
	}
	unbound := slices.Clone(t.variables)
	b.binding.Inputs = slices.Grow(b.binding.Inputs, len(b.op.schemas))
	for _, s := range b.op.schemas {
		in := &ir.Input{In: locationOf(s.node), Wire: s.node.Get("name").Str()}
		if in.In == ir.InPath {
			i := b.variableOf(s.node, unbound)
			if i < 0 {
				continue
			}
			in.Wire = unbound[i]
			unbound = slices.Delete(unbound, i, i+1)
		}
		if b.isInput(in, s.node) {
			b.parameter(in, s, t)
		}
	}
	for _, name := range unbound {
		b.warn(b.op.item, "openapi.path_parameter", "{%s} is not declared and is taken to be a string; add it to `parameters`", name)
		b.undeclared(ir.InPath, name, t)
	}
	for _, name := range t.query {
		if b.op.parameter(ir.InQuery, name) == nil {
			b.undeclared(ir.InQuery, name, t)
		}
	}
}

// variableOf returns the index of the template variable that a path parameter fills, or -1.
func (b *binder) variableOf(parameter *tree.Node, variables []string) int {
	name := parameter.Get("name").Str()
	if i := slices.Index(variables, name); i >= 0 {
		return i
	}
	i := slices.IndexFunc(variables, func(v string) bool { return labelKey(v) == labelKey(name) && b.op.parameter(ir.InPath, v) == nil })
	if i < 0 {
		b.warn(parameter, "openapi.path_parameter", "%s has no {%s}, so this parameter is ignored; add it to the path or remove it", b.op.Path, name)
	} else {
		b.warn(parameter, "openapi.path_parameter", "the parameter %q is taken to be {%s}; spell the two alike", name, variables[i])
	}
	return i
}

// isInput reports whether a caller may set a parameter.
func (b *binder) isInput(in *ir.Input, node *tree.Node) bool {
	switch {
	case !slices.Contains([]ir.Location{ir.InPath, ir.InQuery, ir.InQueryString, ir.InHeader, ir.InCookie}, in.In):
		if !isBodyParameter(node) {
			b.warn(node, "openapi.parameter", "this parameter is ignored because `in` is %q; write path, query, header or cookie", in.In)
		}
	case in.Wire == "":
		b.warn(node, "openapi.parameter", "this parameter is ignored because it has no name; give it one")
	case in.In == ir.InHeader && !ir.IsToken(in.Wire):
		b.warn(node, "openapi.parameter", "this parameter is ignored because %q cannot be a header's name; correct it", in.Wire)
	default:
		return !b.takeCredential(in.In, in.Wire) && (in.In != ir.InHeader || !ir.IsReservedHeader(in.Wire))
	}
	return false
}

func (b *binder) parameter(in *ir.Input, s rawSchema, t template) {
	node := s.node
	in.Name = in.Wire
	in.Required = in.In == ir.InPath || node.Get("required").True()
	in.Description = node.Get("description").Str()
	in.Deprecated = node.Get("deprecated").True()
	in.Serialization = b.serialization(in, node)
	lower := func(schema *tree.Node) *ir.Schema {
		if s.at != nil {
			return b.schema(rawSchema{node: schema, at: s.at})
		}
		defer b.resolveUnions()
		return b.lowerChild(rawSchema{node: schema, at: b.owner}, in.Wire)
	}
	switch media := b.chooseMedia(node.Get("content"), false); {
	case media != nil:
		in.Schema = lower(media.schema)
		if media.encoding == ir.JSON {
			in.Serialization = ir.Serialization{Style: "json"}
		}
		if encoding := media.node.Get("encoding"); encoding.Len() > 0 {
			b.warn(encoding, "openapi.style", "a parameter's encoding is ignored, so its members have the default style; declare them as query parameters instead")
		}
	case node.Get("schema") != nil:
		in.Schema = lower(node.Get("schema"))
	case node.Get("type") != nil: // as Swagger 2.0 wrote it
		in.Schema = lower(node)
	default:
		in.Schema = &ir.Schema{Kind: ir.String}
	}
	in.Schema.ReadOnly = false
	if in.In == ir.InPath {
		in.Slash = b.slash(t.greedy[in.Wire] || in.AllowReserved ||
			node.Get("x-multi-segment").True() || node.Get("x-ms-skip-url-encoding").True())
		in.AllowReserved = false // a "?" or "#" would end the path
		t.applyTo(in)
	}
	if in.Style != "json" {
		in.ItemDelimiters = b.itemDelimiters(node.Get("schema"))
	}
	b.binding.Inputs = append(b.binding.Inputs, in)
}

func (b *binder) undeclared(location ir.Location, name string, t template) {
	if b.takeCredential(location, name) {
		return
	}
	in := &ir.Input{Name: name, Wire: name, In: location, Schema: &ir.Schema{Kind: ir.String}}
	in.Serialization = b.serialization(in, nil)
	if location == ir.InPath {
		in.Required, in.Slash = true, b.slash(t.greedy[name])
		t.applyTo(in)
	}
	b.binding.Inputs = append(b.binding.Inputs, in)
}

// itemDelimiters reads the collectionFormat of each array inside an array, as Swagger 2.0 has it.
func (b *binder) itemDelimiters(array *tree.Node) string {
	const deepest = 8 // ends an array that holds itself
	delimiters := ""
	for items := b.follow(b.follow(array).Get("items")); items.Get("type").Str() == "array" && len(delimiters) < deepest; items = b.follow(items.Get("items")) {
		format := items.Get("collectionFormat").Str()
		if format == "" && !b.upgraded {
			break
		}
		delimiters += cmp.Or(map[string]string{"ssv": " ", "tsv": "\t", "pipes": "|"}[format], ",")
	}
	return delimiters
}

// pinHeaders sends an Accept or a Content-Type that Swagger 2.0 declares as a parameter with one value.
// OpenAPI 3 says to ignore such parameters.
func (b *binder) pinHeaders() {
	for _, name := range []string{"Accept", "Content-Type"} {
		values := enumValues(b.follow(b.op.parameter(ir.InHeader, name).Get("schema")))
		if !b.upgraded || len(values) != 1 {
			continue
		}
		value := strings.Join(strings.FieldsFunc(values[0].Text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) }), " ")
		switch {
		case value == "":
		case name == "Content-Type" && b.binding.Body != nil: // the upgrade has made it the body's media type
		case b.binding.Headers == nil:
			b.binding.Headers = map[string]string{name: value}
		default:
			b.binding.Headers[name] = value
		}
	}
}

func (b *binder) slash(keep bool) ir.Slash {
	switch {
	case keep:
		return ir.KeepSlash
	case b.opts.Origin == ir.FromManifest:
		return ir.RefuseSlash
	}
	return ir.EscapeSlash
}

// serialization applies the standard's defaults and its table of which style may go where.
func (b *binder) serialization(in *ir.Input, node *tree.Node) ir.Serialization {
	written := writtenStyle{in.In, styleOf(node), node.Get("explode").Str()}
	settled, known := b.styles[written]
	if !known {
		settled = settleStyle(in.In, written.style, explodeOf(node))
		b.styles[written] = settled
	}
	if settled.refused {
		b.warn(node.Get("style"), "openapi.style", "a %s parameter cannot have the style %q, so it has the default one; correct it", in.In, written.style)
	}
	settled.AllowReserved = settled.AllowReserved && node.Get("allowReserved").True()
	return settled.Serialization
}

// A writtenStyle is what a parameter's style depends on. A document has only a few.
type writtenStyle struct {
	in             ir.Location
	style, explode string
}

// A settledStyle is what a writtenStyle means. Its AllowReserved says whether that may be asked for.
type settledStyle struct {
	ir.Serialization
	refused bool // the written style cannot go there, and this is the default one
}

func settleStyle(in ir.Location, style string, explode *bool) (settled settledStyle) {
	p := &openapi3.Parameter{
		Name: "any", In: string(in), Required: true, Style: style, Explode: explode,
		Content: openapi3.Content{"text/plain": {}}, // stands in for the schema, which is lowered apart
	}
	if in == ir.InQueryString {
		p.In = openapi3.ParameterInQuery
	}
	switch style {
	case "spaceDelimited", "pipeDelimited", "tabDelimited":
		if in == ir.InPath || in == ir.InHeader { // where Swagger 2.0 allows them too
			return settledStyle{Serialization: ir.Serialization{Style: style}}
		}
		p.Style = openapi3.SerializationSpaceDelimited // which stands for all three
	case "cookie":
		p.Style, style = "", ""
	case openapi3.SerializationDeepObject:
		p.Explode = nil // it has only one form
	}
	if style != "" && p.Validate(context.Background()) != nil {
		settled.refused, p.Style, style = true, "", ""
	}
	method, _ := p.SerializationMethod() // isInput has checked the location
	settled.Serialization = ir.Serialization{Style: cmp.Or(style, method.Style), Explode: explodes(method, p.Explode), AllowReserved: true}
	return settled
}

// explodes corrects kin-openapi's default: by the standard, a delimited style explodes only if it says so.
func explodes(method *openapi3.SerializationMethod, written *bool) bool {
	return method.Explode && (written != nil || !strings.HasSuffix(method.Style, "Delimited"))
}

var (
	fieldStyles = []string{"form", "spaceDelimited", "pipeDelimited", "tabDelimited", "deepObject"}
	styles      = append([]string{"simple", "label", "matrix", "cookie"}, fieldStyles...)
)

func styleOf(node *tree.Node) string {
	written := node.Get("style").Str()
	if written == "" {
		return ""
	}
	if i := slices.IndexFunc(styles, func(style string) bool { return strings.EqualFold(style, written) }); i >= 0 {
		return styles[i]
	}
	return written
}

func explodeOf(node *tree.Node) *bool {
	if written := node.Get("explode"); written.Str() != "" {
		isTrue := written.True()
		return &isTrue
	}
	return nil
}

// nameInputs gives every input that shares its name the prefix of its location.
func (b *binder) nameInputs() {
	input := b.binding.InputIndex()
	if !slices.ContainsFunc(b.binding.Inputs, func(in *ir.Input) bool { return input(in.Name) != in }) {
		return
	}
	counts := map[string]int{}
	for _, in := range b.binding.Inputs {
		counts[in.Name]++
	}
	taken := map[string]bool{}
	for _, in := range b.binding.Inputs {
		taken[in.Name] = counts[in.Name] == 1
	}
	for _, in := range b.binding.Inputs {
		if counts[in.Name] == 1 {
			continue
		}
		prefix := in.In
		switch prefix {
		case ir.InField:
			prefix = ir.InBody
		case ir.InContentType:
			prefix = ir.InHeader
		}
		base := string(prefix) + "_" + in.Name
		in.Name = base
		for n := 2; taken[in.Name]; n++ {
			in.Name = base + "_" + strconv.Itoa(n)
		}
		taken[in.Name] = true
	}
}

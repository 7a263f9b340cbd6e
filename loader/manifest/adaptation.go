package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An adapter reads the extensions of one operation.
type adapter struct {
	ir.Adaptation
	*loader
	binding *ir.Binding
}

// adapt blocks an operation whose request it cannot make as its author meant, so that nothing wrong is sent.
func (l *loader) adapt(g *ir.Graph, b *ir.Binding, operation *tree.Node) {
	a := adapter{loader: l, binding: b}
	for _, extension := range []struct {
		name   string
		read   func(*tree.Node) error
		blocks bool
	}{
		{"x-tangram-upstream", a.upstream, true},
		{"x-tangram-request-adapter", a.requestAdapter, true},
		{"x-tangram-response-adapter", a.responseAdapter, false},
		{"x-tangram-agent-view", a.agentView, false},
	} {
		node := operation.Get(extension.name)
		if node == nil || node.Is(tree.Null) {
			continue
		}
		if extension.blocks && l.connector == nil {
			a.warnAt(node, "%s applies only to a Connector, and is ignored; remove it", extension.name)
		} else if err := extension.read(node); err != nil {
			a.warnAt(node, "%s %v", extension.name, err)
			if extension.blocks {
				a.Unsupported = fmt.Sprintf("its %s %v", extension.name, err)
			}
		}
	}
	if b.Result != nil && b.Result.Accept == "application/json, */*" { // the document does not say
		b.Result.Accept = "application/json"
	}
	if l.connector != nil {
		a.queryDefaults(g)
	}
	if !reflect.ValueOf(a.Adaptation).IsZero() {
		b.Adaptation = &a.Adaptation
	}
}

func (a *adapter) warnAt(node *tree.Node, format string, args ...any) {
	a.warn(a.file(a.document.path).withNode(node), "openapi.extension", format, args...)
}

func (a *adapter) checkKeys(node *tree.Node, known ...string) {
	for m := range node.Members() {
		if !slices.Contains(known, m.Key) {
			a.warnAt(m, "%s has no key %q, so it is ignored; its keys are %s", node.Key, m.Key, strings.Join(known, ", "))
		}
	}
}

// upstream turns each expression of the real path into a variable: {$1}, {$2} and so on.
func (a *adapter) upstream(node *tree.Node) error {
	a.checkKeys(node, "path")
	var template string
	var variables []ir.Fill
	for text, expression := range splitExpressions(strings.TrimSpace(node.Get("path").Str())) {
		if err := a.checkParameters(text); err != nil {
			return err
		}
		template += text
		if expression == "" {
			break
		}
		parts, err := parseExpression(expression, a.connector.use)
		if err != nil {
			return err
		}
		variable := ir.Fill{In: ir.InPath, Wire: "$" + strconv.Itoa(len(variables)+1), Parts: parts}
		if strings.Contains(template, "?") {
			variable.In = ir.InQuery
		}
		variables, template = append(variables, variable), template+"{"+variable.Wire+"}"
	}
	if !strings.HasPrefix(template, "/") || strings.HasPrefix(template, "//") || strings.Contains(template, "#") || ir.HasDotSegment(template) {
		return errors.New("needs a path that starts with one /, and has no # and no . or .. segment; correct it")
	}
	a.binding.Template, a.Variables = template, variables
	a.dropFixedQuery(node)
	return nil
}

func (a *adapter) checkParameters(text string) error {
	for _, name := range ir.SplitTemplate(text) {
		if name != "" && !slices.ContainsFunc(a.binding.Inputs, func(in *ir.Input) bool { return in.In == ir.InPath && in.Wire == name }) {
			return fmt.Errorf("has {%s}, which is no path parameter of the operation; declare or correct it", name)
		}
	}
	return nil
}

// dropFixedQuery keeps a caller from overriding what the upstream's own query says.
func (a *adapter) dropFixedQuery(node *tree.Node) {
	_, query, _ := strings.Cut(a.binding.Template, "?")
	fixed, _ := url.ParseQuery(query) // it returns all that it can read
	a.binding.Inputs = slices.DeleteFunc(a.binding.Inputs, func(in *ir.Input) bool {
		if in.In != ir.InQuery || !fixed.Has(in.Wire) {
			return false
		}
		a.warnAt(node, "%s sets the query's %s, so that parameter is not an input; remove one of them", node.Key, in.Wire)
		if paging := a.binding.Paging; paging != nil && len(paging.Input) > 0 && paging.Input[0] == in.Name {
			a.binding.Paging = nil
		}
		return true
	})
}

func (a *adapter) requestAdapter(node *tree.Node) error {
	a.checkKeys(node, "name", "targetPath", "copy")
	mail := &ir.MailAdapter{Target: dotted(cmp.Or(node.Get("targetPath").Str(), "raw"))}
	for m := range node.Get("copy").Members() {
		mail.Copy = append(mail.Copy, ir.MailCopy{From: dotted(m.Key), To: dotted(cmp.Or(m.Str(), m.Key))})
	}
	switch body := a.binding.Body; {
	case node.Get("name").Str() != "rfc822-base64url":
		return fmt.Errorf("names the unknown adapter %q; the only one is rfc822-base64url", node.Get("name").Str())
	case body == nil || body.Encoding != ir.JSON:
		return errors.New("needs a JSON request body; declare one")
	}
	a.Mail = mail
	return nil
}

func dotted(path string) ir.Path { return strings.Split(strings.TrimPrefix(path, "$."), ".") }

func (a *adapter) responseAdapter(node *tree.Node) error {
	a.checkKeys(node, "name")
	a.MailText = node.Get("name").Str() == "mime-text-parts"
	if !a.MailText {
		return fmt.Errorf("names the unknown adapter %q, and is ignored; the only one is mime-text-parts", node.Get("name").Str())
	}
	return nil
}

// agentView leaves markdown alone, which says how the platform indexes a result.
func (a *adapter) agentView(node *tree.Node) error {
	if !node.Is(tree.Object) {
		return errors.New("must be an object, and is ignored; correct it")
	}
	a.checkKeys(node, "dropKeys", "textKeys", "textField", "dropEmpty", "mapKeys", "markdown")
	v := value{}.withNode(node)
	view := ir.AgentView{
		DropKeys: v.texts("dropKeys"), TextKeys: v.texts("textKeys"), TextField: v.text("textField"),
		DropEmpty: node.Get("dropEmpty").True(), MapKeys: v.texts("mapKeys"),
	}
	if len(view.DropKeys)+len(view.TextKeys) > 0 || view.DropEmpty {
		a.View = &view
	}
	return nil
}

func (a *adapter) queryDefaults(g *ir.Graph) {
	for _, in := range a.binding.Inputs {
		value := cmp.Or(in.Schema.Default, g.Resolve(in.Schema).Default)
		if in.In == ir.InQuery && !in.Required && value != "" && value != "null" && value != "[]" {
			a.Defaults = append(a.Defaults, ir.QueryDefault{Input: in.Name, Value: value})
		}
	}
}

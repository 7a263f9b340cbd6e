package openapi

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A template is a path key with its dialects read.
type template struct {
	text      string
	variables []string                    // of the path, in order
	greedy    map[string]bool             // those that may hold slashes
	styles    map[string]ir.Serialization // of those written "{;a}" or "{.a}"
	query     []string                    // the variables of "{?a,b}"
}

// template reads the operation's path. Authors add "#..." and "?..." to tell
// apart operations that share one, and borrow syntax from their routers.
func (b *binder) template() template {
	t := template{greedy: map[string]bool{}, styles: map[string]ir.Serialization{}}
	var text strings.Builder
	for literal, expression := range ir.SplitTemplate(b.withBraces(b.relativePath())) {
		literal, _, cut := strings.Cut(literal, "#")
		text.WriteString(literal)
		if cut {
			b.note(b.op.item, "openapi.path", "the part of this path from \"#\" on is never sent")
			break
		}
		if strings.HasPrefix(expression, "?") || strings.HasPrefix(expression, "&") {
			t.query = append(t.query, strings.Split(strings.ReplaceAll(expression[1:], "*", ""), ",")...)
		} else if len(expression) > 1 && strings.Contains(";./", expression[:1]) && b.op.parameter(ir.InPath, expression) == nil {
			text.WriteString(t.readOperator(expression[0], expression[1:]))
		} else if expression != "" {
			name, greedy := b.variable(expression)
			t.greedy[name] = greedy
			text.WriteString("{" + name + "}")
		}
	}
	t.text = b.withoutDeclaredQuery(text.String())
	for _, name := range ir.SplitTemplate(t.text) {
		if name != "" && !slices.Contains(t.variables, name) {
			t.variables = append(t.variables, name)
		}
	}
	if ir.HasDotSegment(t.text) {
		b.fail(b.op.item, "openapi.path", "a path with a . or .. segment could leave the base URL; give the operation a server of its own instead")
	}
	return t
}

// readOperator returns the plain template for RFC 6570's "{;a,b}", "{.a}" or "{/a}".
func (t template) readOperator(operator byte, variables string) string {
	var text strings.Builder
	for variable := range strings.SplitSeq(variables, ",") {
		name, explode := strings.CutSuffix(variable, "*")
		switch operator {
		case ';':
			t.styles[name] = ir.Serialization{Style: "matrix", Explode: explode}
		case '.':
			t.styles[name] = ir.Serialization{Style: "label", Explode: explode}
		default:
			t.greedy[name] = explode
			text.WriteByte('/')
		}
		text.WriteString("{" + name + "}")
	}
	return text.String()
}

// shape gives a path input what the text around its variable says of it.
func (t template) shape(in *ir.Input) {
	if s, ok := t.styles[in.Wire]; ok {
		in.Style, in.Explode = s.Style, in.Explode || s.Explode
	}
	before, _, quoted := strings.Cut(t.text, "'{"+in.Wire+"}'")
	in.InQuotes = quoted && strings.Count(before, "(") > strings.Count(before, ")") // as OData writes a key
}

func (b *binder) relativePath() string {
	path := strings.TrimSpace(b.op.Path)
	if strings.HasPrefix(path, "/") {
		return path
	}
	if scheme, rest, ok := strings.Cut(path, "://"); ok && (scheme == "http" || scheme == "https") {
		host, rest, _ := strings.Cut(rest, "/")
		b.binding.Servers = []ir.Server{{URL: scheme + "://" + host, Placeholder: isPlaceholder(scheme + "://" + host)}}
		path = rest
	}
	b.warn(b.op.item, "openapi.path", "a path must start with a slash, and this one is read as /%s; write that", path)
	return "/" + path
}

// withBraces rewrites a ":name" segment that is a declared path parameter.
func (b *binder) withBraces(path string) string {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if name, ok := strings.CutPrefix(segment, ":"); ok && b.op.parameter(ir.InPath, name) != nil {
			b.warn(b.op.item, "openapi.path", "%s is read as {%s}; write that", segment, name)
			segments[i] = "{" + name + "}"
		}
	}
	return strings.Join(segments, "/")
}

// variable reads "name", "+name", "name+", "*name", "name*", "name=a/*" and "name:regex".
func (b *binder) variable(expression string) (name string, greedy bool) {
	name = expression
	if b.op.parameter(ir.InPath, name) == nil {
		if i := strings.IndexAny(name, "=:"); i > 0 {
			name = name[:i]
		}
		if bare := strings.Trim(name, "+* "); bare != "" {
			name = bare
		}
	}
	marks := strings.Replace(expression, strings.Trim(name, "+*"), "", 1)
	greedy = slices.Contains([]string{"+", "*", "**", ":path", ":.*", ":.+", "=**"}, marks) ||
		strings.HasPrefix(marks, "=") && strings.Contains(marks, "/")
	return name, greedy
}

// withoutDeclaredQuery removes from a path's literal query what a query parameter will send.
func (b *binder) withoutDeclaredQuery(text string) string {
	path, query, found := strings.Cut(text, "?")
	if !found {
		return text
	}
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		key, value, _ := strings.Cut(pair, "=")
		if decoded, err := url.QueryUnescape(key); err == nil {
			key = decoded
		}
		declared := b.op.parameter(ir.InQuery, key)
		return pair == "" || declared != nil && (declared.Get("required").True() || strings.Contains(value, "{"))
	})
	b.note(b.op.item, "openapi.path", "the part of this path after \"?\" is sent as its query")
	if len(pairs) == 0 {
		return path
	}
	return path + "?" + strings.Join(pairs, "&")
}

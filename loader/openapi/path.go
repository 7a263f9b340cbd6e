package openapi

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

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

// applyTo gives a path input what the text around its variable says of it.
func (t template) applyTo(in *ir.Input) {
	if s, ok := t.styles[in.Wire]; ok {
		in.Style, in.Explode = s.Style, in.Explode || s.Explode
	}
	if strings.Contains(t.text, "'") {
		before, _, quoted := strings.Cut(t.text, "'{"+in.Wire+"}'")
		in.InQuotes = quoted && strings.Count(before, "(") > strings.Count(before, ")") // as OData writes a key
	}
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
	if !strings.Contains(path, "/:") {
		return path
	}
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

// A resource name, such as "shelves/1/books/2", is a stretch of the path: its slashes must not be escaped.

var (
	// leadingVariable matches a path whose first variable follows the API's version, where a collection's name would be.
	leadingVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:/[^/{}]+)*/v\d[^/{}]*/\{([^{}]+)\}(?:$|[/:])`)
	})
	// showsResourceName matches prose such as "shelves/{shelf}", "shelves/1/books", "{shelf}/books" or "the resource name".
	showsResourceName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:^|[^\w/.])[a-z][A-Za-z]*s/(?:[{*\[<]|[\w-]+/[a-z])|(?:^|\s)\{\w+\}/[a-z]|(?i:resource name|name of the [\w' ]*resource)`)
	})
	// customMethod matches the end of "/v1/{name}:cancel", a form that goes with resource names.
	customMethod = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\}:[A-Za-z]+$`) })
	// namesID matches "id", "shelfId" and "shelf_id", which are the last segment of a name and not the whole.
	namesID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:^|[_.-])(?i:id)$|Id$|ID$`) })
	// startsWithCollection matches a pattern such as "^shelves/[^/]+$".
	startsWithCollection = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\^?(?:\((?:\?:)?)*[A-Za-z][\w|)-]*\\?/`)
	})
)

// keepResourceNames lets the path values that are resource names keep their slashes.
// Documents describe only some of them as such, so one that does speaks for the others in the same position.
func (d *Document) keepResourceNames() {
	var leading []*ir.Input
	shown := false
	for _, b := range d.binders {
		var match []string
		if strings.Contains(b.op.Path, "/v") {
			match = leadingVariable().FindStringSubmatch(b.op.Path)
		}
		for _, in := range b.binding.Inputs {
			s := d.resolve(in.Schema)
			switch {
			case in.In != ir.InPath || in.Slash != ir.EscapeSlash || s.Kind != ir.String || len(s.Enum) > 0:
			case s.Constraints != nil && s.Pattern != "":
				if isResourcePattern(s.Pattern) {
					in.Slash = ir.KeepSlash
				}
			case match != nil && match[1] == in.Wire && !namesID().MatchString(in.Wire):
				leading = append(leading, in)
				shown = shown || customMethod().MatchString(b.op.Path) || showsResourceName().MatchString(in.Description)
			}
		}
	}
	if shown {
		for _, in := range leading {
			in.Slash = ir.KeepSlash
		}
	}
}

// isResourcePattern leaves out URLs, ARNs, address ranges and the like, which hold slashes but are one segment.
func isResourcePattern(pattern string) bool {
	if !startsWithCollection().MatchString(pattern) {
		return false
	}
	re := parsePattern(pattern)
	return re != nil && alwaysContains(re, '/')
}

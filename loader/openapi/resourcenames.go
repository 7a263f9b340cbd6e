package openapi

import (
	"regexp"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A resource name, such as "shelves/1/books/2", is a stretch of the path: its slashes must not be escaped.

var (
	// leadingVariable matches a path whose first variable follows the API's version, where a collection's name would be.
	leadingVariable = regexp.MustCompile(`^(?:/[^/{}]+)*/v\d[^/{}]*/\{([^{}]+)\}(?:$|[/:])`)
	// showsResourceName matches prose such as "shelves/{shelf}", "shelves/1/books", "{shelf}/books" or "the resource name".
	showsResourceName = regexp.MustCompile(`(?:^|[^\w/.])[a-z][A-Za-z]*s/(?:[{*\[<]|[\w-]+/[a-z])|(?:^|\s)\{\w+\}/[a-z]|(?i:resource name|name of the [\w' ]*resource)`)
	// customMethod matches the end of "/v1/{name}:cancel", a form that goes with resource names.
	customMethod = regexp.MustCompile(`\}:[A-Za-z]+$`)
	// namesID matches "id", "shelfId" and "shelf_id", which are the last segment of a name and not the whole.
	namesID = regexp.MustCompile(`(?:^|[_.-])(?i:id)$|Id$|ID$`)
	// startsWithCollection matches a pattern such as "^shelves/[^/]+$".
	startsWithCollection = regexp.MustCompile(`^\^?(?:\((?:\?:)?)*[A-Za-z][\w|)-]*\\?/`)
)

// keepResourceNames lets the path values that are resource names keep their slashes.
// Documents describe only some of them as such, so one that does speaks for the others in the same position.
func (d *Document) keepResourceNames() {
	var leading []*ir.Input
	shown := false
	for _, b := range d.binders {
		match := leadingVariable.FindStringSubmatch(b.op.Path)
		for _, in := range b.binding.Inputs {
			s := d.resolve(in.Schema)
			switch {
			case in.In != ir.InPath || in.Slash != ir.EscapeSlash || s.Kind != ir.String || len(s.Enum) > 0:
			case s.Constraints != nil && s.Pattern != "":
				if isResourcePattern(s.Pattern) {
					in.Slash = ir.KeepSlash
				}
			case match != nil && match[1] == in.Wire && !namesID.MatchString(in.Wire):
				leading = append(leading, in)
				shown = shown || customMethod.MatchString(b.op.Path) || showsResourceName.MatchString(in.Description)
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
	if !startsWithCollection.MatchString(pattern) {
		return false
	}
	re := parsePattern(pattern)
	return re != nil && demands(re, '/')
}

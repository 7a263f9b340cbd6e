package loader

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi/structure"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A fileEnd is how a document stops, as it was written.
type fileEnd struct {
	at         ir.Position // of the last value
	closed     bool        // by a bracket, as JSON is, so nothing is lost
	midLine    bool        // without a line break
	inSchemas  bool        // among the definitions
	inPath     bool        // in a path, before its first operation
	unfinished bool        // in an operation, before its responses
	finished   bool        // there are other operations, and all have their responses
}

func endOf(root *tree.Node, data []byte) fileEnd {
	tail := bytes.TrimRight(data, " \t\x00")
	content := bytes.TrimRight(tail, " \t\r\n\x00")
	end := fileEnd{at: root.Last().Position(), closed: bytes.HasSuffix(content, []byte("}")), midLine: len(tail) == len(content)}
	switch section := &root.Items[root.Len()-1]; {
	case section.Key == "components" || section.Key == "definitions":
		end.inSchemas = true
	case section.Key == "paths" && section.Is(tree.Object) && section.Len() > 0:
		end.readPaths(section)
	}
	return end
}

func (end *fileEnd) readPaths(paths *tree.Node) {
	var operations []*tree.Node
	for path := range paths.Members() {
		for m := range path.Members() {
			if structure.IsMethod(m.Key) && m.Get("$ref") == nil {
				operations = append(operations, m)
			}
		}
	}
	if n := len(operations); n > 0 {
		lacksResponses := func(op *tree.Node) bool { return op.Get("responses") == nil }
		end.unfinished = lacksResponses(operations[n-1]) && operations[n-1].Last() == paths.Last()
		end.finished = n > 1 && !slices.ContainsFunc(operations[:n-1], lacksResponses)
	}
	path := &paths.Items[paths.Len()-1]
	end.inPath = strings.HasPrefix(path.Key, "/") && path.Len() > 0 && !slices.ContainsFunc(path.Items, func(m tree.Node) bool {
		return !slices.Contains([]string{"summary", "description", "parameters", "servers"}, m.Key)
	})
}

// truncationAdvice weighs the signs that a YAML document has lost its end, which often leaves it well-formed.
// It returns what the author of a whole file must do, or "" if the file looks whole.
func (end fileEnd) truncationAdvice(root *tree.Node, findings ir.Findings) string {
	has := func(code string) bool {
		return slices.ContainsFunc(findings, func(f ir.Finding) bool { return f.Code == code })
	}
	malformed := slices.ContainsFunc(findings, func(f ir.Finding) bool {
		return f.File == end.at.File && f.Line >= end.at.Line-1 &&
			slices.Contains([]string{"openapi.structure", "openapi.parameter", "schema.malformed", "schema.type"}, f.Code)
	})
	dangles := has("openapi.reference_dangling")
	lacksSchemas := root.Get("components").Get("schemas") == nil && root.Get("definitions") == nil
	switch {
	case end.closed:
		return ""
	case end.inPath:
		return "give the last path an operation"
	case end.unfinished && (end.finished || has("openapi.security") && root.Get("components") == nil):
		return "give the last operation its `responses`"
	case dangles && lacksSchemas && refersToSchemas(root):
		return "define the schemas that it refers to"
	case end.midLine && (malformed || dangles && (lacksSchemas || end.inSchemas)):
		return "end it with a line break and see the other findings"
	}
	return ""
}

func refersToSchemas(n *tree.Node) bool {
	if n.Key == "$ref" && (strings.HasPrefix(n.Text, "#/components/schemas/") || strings.HasPrefix(n.Text, "#/definitions/")) {
		return true
	}
	return slices.ContainsFunc(n.Items, func(item tree.Node) bool { return refersToSchemas(&item) })
}

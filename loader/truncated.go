package loader

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// An ending is how a document stops, as it was written.
type ending struct {
	at          ir.Position // of the last value
	closed      bool        // by a bracket, as JSON is, so nothing is lost
	midLine     bool        // without a line break
	inSchemas   bool        // among the definitions
	inOperation bool        // before the responses of an operation, although all others have theirs
}

func endOf(root *tree.Node, data []byte) ending {
	tail := bytes.TrimRight(data, " \t\x00")
	content := bytes.TrimRight(tail, " \t\r\n\x00")
	end := ending{at: root.Last().Position(), closed: bytes.HasSuffix(content, []byte("}")), midLine: len(tail) == len(content)}
	switch section := &root.Items[root.Len()-1]; section.Key {
	case "components", "definitions":
		end.inSchemas = true
	case "paths":
		end.inOperation = endsBeforeResponses(section)
	}
	return end
}

func endsBeforeResponses(paths *tree.Node) bool {
	var operations []*tree.Node
	for path := range paths.Members() {
		for m := range path.Members() {
			if slices.Contains([]string{"get", "put", "post", "delete", "patch"}, strings.ToLower(m.Key)) && m.Get("$ref") == nil {
				operations = append(operations, m)
			}
		}
	}
	first := slices.IndexFunc(operations, func(op *tree.Node) bool { return op.Get("responses") == nil })
	return first > 0 && operations[first].Last() == paths.Last()
}

// signOfCut weighs the signs that a YAML document has lost its end, which often leaves it well-formed.
// It returns what the author of a whole file must do, or "" if the file looks whole.
func (end ending) signOfCut(root *tree.Node, findings ir.Findings) string {
	ragged := slices.ContainsFunc(findings, func(f ir.Finding) bool {
		return f.File == end.at.File && f.Line >= end.at.Line-1 &&
			slices.Contains([]string{"openapi.structure", "openapi.parameter", "schema.malformed", "schema.type"}, f.Code)
	})
	dangles := slices.ContainsFunc(findings, func(f ir.Finding) bool { return f.Code == "openapi.reference_dangling" })
	lostDefinitions := dangles && root.Get("components").Get("schemas") == nil && root.Get("definitions") == nil
	switch {
	case end.closed:
		return ""
	case end.inOperation:
		return "give the last operation its `responses`"
	case end.midLine && (ragged || lostDefinitions || dangles && end.inSchemas):
		return "end it with a line break and see the other findings"
	case ragged && lostDefinitions:
		return "define what its references name and see the other findings"
	}
	return ""
}

package golang

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
)

// settleFailures names the functions that read error bodies. They come last in the package, so that they rename nothing.
func settleFailures(pkg *model.Scope, api *model.API) map[*model.Method]string {
	methods := slices.DeleteFunc(api.Methods(), func(m *model.Method) bool { return len(failureBodies(m)) == 0 })
	return model.SettleMap(pkg, methods, func(m *model.Method) model.Name {
		name := m.ParamsName
		name.Parts = append(slices.Clone(name.Parts[:len(name.Parts)-1]), "failure") // with "error" it would be the name of an unnamed default body
		name.Kind = "body"
		return name
	})
}

// namesField reports whether a status is such as "404", "5XX" or "default".
func namesField(status string) bool {
	return status == "default" ||
		len(status) == 3 && (status[0] == '4' || status[0] == '5') && (status[1:] == "XX" || strings.Trim(status, "0123456789") == "")
}

// failureBodies leaves out a status that cannot name a field, which only an edited graph has.
func failureBodies(m *model.Method) []model.ErrorBody {
	bodies := slices.DeleteFunc(slices.Clone(m.Errors), func(e model.ErrorBody) bool { return !namesField(e.Status) })
	return slices.CompactFunc(bodies, func(x, y model.ErrorBody) bool { return x.Status == y.Status })
}

// emitFailure emits the function that gives a method's error bodies by status. Its struct has
// no name and the method does not refer to it, so a program that does not call it pays nothing.
func (f *file) emitFailure(receiver string, m *model.Method) {
	name := f.names.failures[m]
	if name == "" {
		return
	}
	doc := f.doc().say(name, " returns the body of an error of [", receiver, ".", f.names.methods[m], "], under its status.")
	f.declare(doc, "func ", name, "(err error) (body struct {\n")
	for _, e := range failureBodies(m) {
		f.row(nil, row{name: statusField(e.Status), rest: f.nilableName(e.Type)})
	}
	f.endRows("}) {\n\t", f.tangram("DecodeFailure"), "(err, ", quote(m.Key), ", &body)\n\treturn body\n}\n")
}

// statusField returns the name under which the runtime's DecodeFailure looks for a status.
func statusField(status string) string {
	if status == "default" {
		return "Default"
	}
	return "Status" + status
}

package golang

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/dave/jennifer/jen"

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

var failureStatus = regexp.MustCompile(`^([45]([0-9]{2}|XX)|default)$`)

// failureBodies leaves out a status that cannot name a field, which only an edited graph has.
func failureBodies(m *model.Method) []model.ErrorBody {
	bodies := slices.DeleteFunc(slices.Clone(m.Errors), func(e model.ErrorBody) bool { return !failureStatus.MatchString(e.Status) })
	return slices.CompactFunc(bodies, func(x, y model.ErrorBody) bool { return x.Status == y.Status })
}

// emitFailure emits the function that gives a method's error bodies by status. Its struct has
// no name and the method does not refer to it, so a program that does not call it pays nothing.
func (g *generator) emitFailure(f *jen.File, receiver string, m *model.Method) {
	name := g.names.failures[m]
	if name == "" {
		return
	}
	bodies := jen.StructFunc(func(fields *jen.Group) {
		for _, e := range failureBodies(m) {
			field := fields.Id(statusField(e.Status))
			if !canBeNil(e.Type) {
				field.Op("*")
			}
			field.Add(g.bare(e.Type))
		}
	})
	comment{}.say(fmt.Sprintf("%s returns the body of an error of [%s.%s], under its status.", name, receiver, g.names.methods[m])).above(f.Group).
		Func().Id(name).Params(jen.Err().Error()).Params(jen.Id("body").Add(bodies)).Block(
		g.tangram("DecodeFailure").Call(jen.Err(), jen.Lit(m.Key), jen.Op("&").Id("body")),
		jen.Return(jen.Id("body")),
	)
}

// statusField returns the name under which the runtime's DecodeFailure looks for a status.
func statusField(status string) string {
	if status == "default" {
		return "Default"
	}
	return "Status" + status
}

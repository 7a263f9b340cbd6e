package python

import (
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/gen/model"
	"github.com/tangram-gen/tangram-gen/ir"
)

// A signature is a method's parameters, as Python writes them. All but self are keywords.
type signature []string

// parameters returns the signature, less options, of a method that takes its inputs one by one.
func parameters(f *file, m method) signature {
	s := make(signature, len(m.Params))
	for i, p := range m.Params {
		s[i] = parameter(f, m, i, p.Required)
	}
	return s
}

// signatures returns a method's overloads, if it has some, and then the signature that runs.
func signatures(f *file, m method, plain signature) []signature {
	all, options := []signature{plain}, optionParameters(f, m)
	if f.g.takesModel(m) {
		all = overloads(f, m, plain)
	}
	for i, s := range all {
		all[i] = slices.Concat(signature{"self", "*"}, s, options)
	}
	return all
}

// parameter declares a method's input i. If it may be left out, its default is None where
// that leaves it out, and OMIT where None would be sent or refused.
func parameter(f *file, m method, i int, required bool) string {
	p, types, keyword := m.Params[i], inputWriter(f), m.keywords[i]
	switch {
	case required:
		return keyword + ": " + types.annotation(p.Type)
	case p.Required:
		return keyword + ": " + omissible(f, types.annotation(p.Type))
	case sendsNone(m.Binding.Body, p):
		return keyword + ": " + omissible(f, types.optional(p.Type))
	}
	return keyword + ": " + types.optional(p.Type) + " = None"
}

// omissible adds to an annotation the marker for what is left out, and makes that the default.
func omissible(f *file, annotation string) string {
	others := strings.TrimSuffix(annotation, " | None") // linters want None last
	return others + " | " + f.fromParams("Omit") + annotation[len(others):] + " = " + f.fromParams("OMIT")
}

// sendsNone reports whether the runtime sends None for an optional parameter, in place of leaving it out.
func sendsNone(body *ir.Body, p *model.Field) bool {
	switch placeOf(p) {
	case ir.InField:
		return body.IsMergePatch() || body.Encoding != ir.Multipart && takesNull(p)
	case ir.InBody:
		return body != nil && body.Encoding == ir.JSON && takesNull(p)
	}
	return false
}

func takesNull(p *model.Field) bool {
	return p.Input.Schema != nil && p.Input.Schema.OrNull || admitsNull(p.Type, map[*model.Decl]bool{})
}

func admitsNull(t *model.Type, seen map[*model.Decl]bool) bool {
	if !t.Is(model.Union) || t.Nullable || seen[t.Decl] {
		return t.Nullable || t.Kind == model.Any && len(t.Schema.Enum) == 0
	}
	seen[t.Decl] = true
	return slices.ContainsFunc(t.Decl.Variants, func(v *model.Variant) bool { return admitsNull(v.Type, seen) })
}

// timeoutKeyword names the timeout of one call.
func timeoutKeyword(m method) string { return optionKeyword(m, "timeout") }

// optionKeyword names an option of one call. It yields to the API's own names, even
// to those of properties that a method takes only to leave them out.
func optionKeyword(m method, name string) string {
	for slices.Contains(m.keywords, name) || m.Binding.Input(name) != nil ||
		slices.Contains(m.Binding.ReadOnly, name) || slices.Contains(m.Binding.Returned, name) {
		name += "_"
	}
	return name
}

// optionParameters declares the keywords that are not inputs.
func optionParameters(f *file, m method) signature {
	s := signature{timeoutKeyword(m) + ": " + omissible(f, f.builtin("float")+" | None")}
	if m.waits {
		s = append(s, optionKeyword(m, "wait_timeout")+": "+f.builtin("float")+" | None = None")
	}
	return s
}

// inputs returns the entries of the dict in which a method hands its parameters to the runtime.
func inputs(m method) []string {
	entries := make([]string, len(m.Params))
	for i, p := range m.Params {
		entries[i] = quote(p.Wire) + ": " + m.keywords[i]
	}
	return entries
}

// inputWriter writes the types of what is sent, in a file outside params.
func inputWriter(f *file) typeWriter {
	return typeWriter{f, sent, func(d *model.Decl) string { return f.use(f.own(""), "params") + "." + f.g.names.types[d] }}
}

// writeDef writes a method's head, and then end, which is its colon and whatever shares that line.
func writeDef(f *file, start string, s signature, returns, end string) {
	f.body.Add("    ", start)
	if len(start)+joinedLength(s)+len(returns)+len(end) > lineWidth-10 {
		writeBracketed(f.body, "    ", "(", s, "")
	} else {
		f.body.Add("(")
		writeJoined(f.body, s)
	}
	f.line(") -> ", returns, end)
}

// writeCall writes a method's one statement: start, and then the key, the inputs and the rest as arguments.
func writeCall(f *file, start, key string, entries []string, rest string) {
	const indent = "            "
	dictLength := len("{}") + joinedLength(entries)
	if len(start)+len(key)+dictLength+len(rest) <= lineWidth-14 {
		f.body.Add("        ", start, "(", quote(key), ", {")
		writeJoined(f.body, entries)
		f.line("}", rest, ")")
		return
	}
	f.body.Add("        ", start, "(\n", indent, quote(key), ",\n", indent, "{")
	if len(indent)+dictLength >= lineWidth {
		writeBracketed(f.body, indent, "", entries, "")
	} else {
		writeJoined(f.body, entries)
	}
	if rest != "" {
		f.body.Add("},\n", indent, strings.TrimPrefix(rest, ", "))
	} else {
		f.body.Add("}")
	}
	f.line(",\n        )")
}

// hiding runs write for a method's body, where its keywords hide the module's names.
func (f *file) hiding(keywords []string, write func()) {
	f.keywords = keywords
	write()
	f.keywords = nil
}

package relation

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Call is one that follows from another call, whose input and result give its own input.
type Call struct {
	ir.Target
	Args []Arg
}

// An Arg says where one input of a [Call] comes from.
type Arg struct {
	Input string
	// From leads into the other call's input, or into its result if InResult is set.
	From     ir.Path
	InResult bool
	// Optional means that the call stands without it.
	Optional bool
}

// Input returns c's input, given the other call's input and result, either of which may be nil.
// It reports false if a value that c needs is not there. Values keep their JSON types, so an
// id that is a number in a result may have to become a string: see [Fit].
func (c Call) Input(input, result json.RawMessage) (json.RawMessage, bool) {
	var members []ir.Member
	complete := true
	for _, arg := range c.Args {
		from := input
		if arg.InResult {
			from = result
		}
		if found := Values(from, arg.From); len(found) > 0 {
			members = append(members, ir.Member{Key: arg.Input, Value: Fit(c.Binding.Input(arg.Input), found[0])})
		} else if !arg.Optional {
			complete = false
		}
	}
	return ir.Join('{', members), complete
}

// Fit returns an id as an input takes it: in quotes for a string, and without them for an integer.
func Fit(in *ir.Input, id json.RawMessage) json.RawMessage {
	if in == nil {
		return id
	}
	digits := strings.Trim(string(id), `"`)
	if digits == "" || strings.Trim(digits, "0123456789") != "" || len(digits) > 1 && digits[0] == '0' {
		return id
	}
	switch in.Schema.Kind {
	case ir.String:
		return json.RawMessage(`"` + digits + `"`)
	case ir.Integer, ir.Number:
		return json.RawMessage(digits)
	}
	return id
}

// Each stands in a path for every item of an array.
const Each = "[]"

// Values returns the values that a path leads to in a JSON value, apart from nulls.
func Values(value json.RawMessage, path ir.Path) (found []json.RawMessage) {
	if len(path) == 0 {
		if ir.FirstByte(value) == 'n' {
			return nil
		}
		return []json.RawMessage{value}
	}
	isArray := ir.FirstByte(value) == '['
	for i, m := range ir.Split(value) {
		if isArray && (path[0] == Each || path[0] == strconv.Itoa(i)) || !isArray && m.Key == path[0] {
			found = append(found, Values(m.Value, path[1:])...)
		}
	}
	return found
}

// A Read shows the thing that a mutation changes. Its inputs all come from the mutation's input.
type Read struct {
	Call
	// At is the place in the read's result that matches the mutation's body, or what the body has at Sent.
	// If both have one envelope, such as {data: ...}, neither names it.
	At, Sent ir.Path
}

// ReadOf returns the read that shows what an update or a delete changes.
func (s *Set) ReadOf(t ir.Target) (Read, bool) {
	defer s.open()()
	op := s.ops[t.Binding.Whole()]
	if op == nil || op.isRead() || op.role == Create {
		return Read{}, false
	}
	for _, find := range []func(*operation) (Call, bool){s.linkedRead, s.readAtPath, s.readElsewhere, s.readByName} {
		if call, found := find(op); found {
			at, sent := s.align(op, s.ops[call.Binding])
			return Read{Call: call, At: at, Sent: sent}, true
		}
	}
	return Read{}, false
}

// readAtPath returns the GET of a mutation's own path.
func (s *Set) readAtPath(op *operation) (Call, bool) {
	get := op.node.get()
	if get == nil || get.Binding.Result == nil || op.Binding.Method != http.MethodDelete && !isUpdate(op, get) {
		return Call{}, false
	}
	if get.result.list && get.Binding.Path != op.Binding.Path {
		return Call{}, false // only the shape is the same, as in /logs/{id} and /logs/{day}
	}
	// DELETE /things?id=1 is about one item, and GET /things about all.
	if get.result.list && op.Binding.Method == http.MethodDelete && slices.ContainsFunc(op.Binding.Inputs, func(in *ir.Input) bool {
		return in.In == ir.InQuery && in.Required && get.Binding.Input(in.Name) == nil
	}) {
		return Call{}, false
	}
	return passOn(op, get, samePositions(op, get, len(get.variables)))
}

// readElsewhere returns the read of a collection with the same noun, type and
// variables, as GET /users/{name} is for PATCH /admin/users/{name}.
func (s *Set) readElsewhere(op *operation) (Call, bool) {
	c := op.collection
	if c == nil || len(c.Reads) > 0 || len(c.Keys) == 0 || op.role != Update && op.role != Delete {
		return Call{}, false
	}
	for _, other := range s.named[c.Name] {
		if len(other.Reads) == 0 || other.Parent != c.Parent || !sameType(c.item, other.item) {
			continue
		}
		get := s.ops[other.Reads[0].Binding]
		if slices.Equal(get.member.Variables, op.member.Variables) && c.base.isUnder(other.scope()) {
			return passOn(op, get, samePositions(op, get, len(get.variables)))
		}
	}
	return Call{}, false
}

// readByName serves APIs whose paths are verbs: GetThing shows what UpdateThing changes,
// if it needs some input and the mutation needs the same.
func (s *Set) readByName(op *operation) (Call, bool) {
	if s.verbs == nil {
		s.verbs = map[string]*operation{}
		for _, read := range slices.Backward(s.order) {
			if verb, noun := read.verbAndNoun(); read.isRead() && among(verb, readingVerbs+" info") && !read.result.list {
				s.verbs[read.Action.Resource+" "+strings.Join(noun, " ")] = read
			}
		}
	}
	verb, noun := op.verbAndNoun()
	get := s.verbs[op.Action.Resource+" "+strings.Join(noun, " ")]
	if get == nil || op.Binding.Method != http.MethodPost || len(op.variables)+len(get.variables) > 0 || !among(verb, updatingVerbs+" "+deletingVerbs) {
		return Call{}, false
	}
	call, ok := passOn(op, get, nil)
	return call, ok && slices.ContainsFunc(call.Args, func(arg Arg) bool {
		w, scalar := s.wantOf(get.Binding.Input(arg.Input))
		return !arg.Optional && scalar && (isKeyWord(w.last()) || isNamedFor(w, op.Action.Resource))
	})
}

// samePositions gives the first n variables of one path the values that they have in another.
func samePositions(from, to *operation, n int) (args []Arg) {
	for i, in := range to.variables[:n] {
		if in != nil && from.variables[i] != nil {
			args = append(args, Arg{Input: in.Name, From: ir.Path{from.variables[i].Name}})
		}
	}
	return args
}

// passOn completes a call's arguments with the inputs of the same name that the
// call before it has, such as a version or a tenant. It fails if one that is required is left.
func passOn(from, to *operation, args []Arg) (Call, bool) {
	named := from.Binding.InputIndex()
	for _, in := range to.Binding.Inputs {
		if slices.ContainsFunc(args, func(arg Arg) bool { return arg.Input == in.Name }) {
			continue
		}
		switch same := named(in.Name); {
		case same != nil && in.Required && in.In != ir.InBody:
			args = append(args, Arg{Input: in.Name, From: ir.Path{same.Name}})
		case in.Required:
			return Call{}, false
		case same != nil && same.In == in.In && (in.In == ir.InQuery || in.In == ir.InHeader) && isScope(in):
			args = append(args, Arg{Input: in.Name, From: ir.Path{same.Name}, Optional: true})
		}
	}
	return Call{Target: to.Target, Args: args}, true
}

// isScope reports whether a parameter may say which thing is meant, and not how to answer or on what condition.
func isScope(in *ir.Input) bool {
	name := squash(wireName(in))
	return in.Schema.Kind != ir.Boolean && !strings.HasPrefix(name, "if") && !slices.ContainsFunc(
		[]string{"field", "select", "expand", "include", "exclude", "embed", "format", "prefer", "idempoten", "requestid", "dryrun", "callback"},
		func(part string) bool { return strings.Contains(name, part) })
}

// align returns the places in a read's result and in a mutation's body that hold the same fields.
func (s *Set) align(op, get *operation) (at, sent ir.Path) {
	at = get.result.at
	if op.Binding.Body == nil || get.Binding.Result == nil {
		return at, nil
	}
	body := s.thingOf(op.Binding.Body.Schema)
	if len(at) > 0 && (body.has(squash(at[0])) || common(body, s.thingOf(get.Binding.Result.Schema)) > common(body, get.result.thing)) {
		return nil, nil
	}
	if get.result.list {
		return nil, nil // a field of an item is not a field of the list
	}
	return at, op.member.Sent
}

// DeleteOf returns the call that deletes what a create made.
func (s *Set) DeleteOf(t ir.Target) (Call, bool) {
	defer s.open()()
	op := s.ops[t.Binding.Whole()]
	if op == nil || op.isRead() {
		return Call{}, false
	}
	if call, found := s.linkedDelete(op); found {
		return call, true
	}
	if op.role != Create || len(op.collection.Deletes) == 0 {
		return Call{}, false
	}
	c := op.collection
	del := s.ops[c.Deletes[0].Binding]
	args := samePositions(op, del, c.base.end())
	for i, key := range c.Keys {
		in := del.variables[c.base.end()+i]
		arg, found := s.keyOfCreated(op, key.Field)
		if in == nil || !found {
			return Call{}, false
		}
		arg.Input = in.Name
		args = append(args, arg)
	}
	return passOn(op, del, args)
}

// keyOfCreated finds an item's field in a create's result, or else in its input.
func (s *Set) keyOfCreated(op *operation, field ir.Path) (Arg, bool) {
	if len(field) == 0 {
		return Arg{}, false
	}
	if op.result.thing.has(squash(field[0])) {
		return Arg{From: slices.Concat(op.result.at, field), InResult: true}, true
	}
	if in := parameter(op.Binding, ir.InField, field[0]); in != nil && in.Required && len(field) == 1 {
		return Arg{From: ir.Path{in.Name}}, true
	}
	return Arg{}, false
}

package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/agent"
	"github.com/tangram-gen/tangram-gen/internal/errtype"
	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

// A verdict is what the grant says of a valid call that it does not deny.
type verdict struct {
	confirm     bool
	brokenRules string
	uploads     []Upload
}

// An Upload is a file that a step sends.
type Upload struct {
	Name   string `json:"name"`
	Bytes  int64  `json:"bytes"`
	SHA256 string `json:"sha256"`
}

func checkForm(number int, input json.RawMessage, from map[string]Source) error {
	if ir.FirstByte(input) != '{' || !json.Valid(input) {
		return invalid(`its "input" must be an object`)
	}
	return checkReferences(number, from)
}

// judge validates and decides a call as a backend will, and sends nothing. The inputs
// at the open places are stand-ins, so what is wrong with those is passed over.
func (h Host) judge(t agent.Target, input json.RawMessage, open []string) (v verdict, err error) {
	switch decision := t.Decide(); {
	case t.Outside() != "":
		return v, agent.NotSent(t.Target, tangram.CodePolicyDenied, "%s", t.Outside())
	case decision == ir.Denied:
		return v, agent.NotSent(t.Target, tangram.CodePolicyDenied, "it is %s and the policy does not allow it", t.Action.Effect)
	default:
		v.confirm = decision != ir.Allowed
	}
	if refusal := t.Guard().Check(agent.Request{Input: input, Model: true, Uploads: h.Files}); refusal != nil {
		return v, refusal
	}
	call, err := tangram.NewHostCall(t.Checker(), t.Key(), input, t.Scopes())
	if err != nil {
		return v, err
	}
	err = call.Validate(func(reference json.RawMessage) (tangram.File, error) {
		upload, err := h.measure(reference)
		v.uploads = append(v.uploads, upload)
		return tangram.File{Name: path.Base(upload.Name), Body: strings.NewReader("")}, err
	})
	if err != nil {
		return v, apartFrom(open, err)
	}
	if _, err := call.Preview(); tangram.CodeOf(err) == tangram.CodeInvalidInput { // any other fault is that of a client with no connection
		if err := apartFrom(open, err); err != nil {
			return v, err
		}
	}
	if err := v.addScopes(call, open); err != nil {
		return v, err
	}
	return v, v.addOverlapping(t, call)
}

func (v *verdict) addScopes(call *tangram.HostCall, open []string) error {
	err := call.CheckScopes()
	breach, ok := errtype.As[*tangram.ScopeError](err)
	switch {
	case !ok:
		return err
	case tangram.CodeOf(err) == tangram.CodeConfirmationRequired: // for a stand-in too, since the final value may well break the rule
		v.confirm, v.brokenRules = true, breach.Reason
	case !touches(open, strings.Split(breach.Input, ".")):
		return err
	}
	return nil
}

func (v *verdict) addOverlapping(t agent.Target, call *tangram.HostCall) error {
	keys, err := call.Overlapping()
	for _, key := range keys {
		other, declared := t.ByKey(key)
		if !declared || t.Guard().DecideReached(other) == ir.Denied {
			return agent.NotSent(t.Target, tangram.CodePolicyDenied, "its arguments spell the path of %s, which the policy does not allow", key)
		}
		v.confirm = v.confirm || t.Guard().DecideReached(other) != ir.Allowed
	}
	return err
}

// apartFrom returns err, or nil if it is only about stand-ins.
func apartFrom(open []string, err error) error {
	if failed, ok := errtype.As[*tangram.InputError](err); ok && len(open) > 0 {
		isReal := func(f tangram.Failure) bool {
			return !touches(open, strings.FieldsFunc(f.Path[1:], func(r rune) bool { return strings.ContainsRune(`.[]"`, r) }))
		}
		if !slices.ContainsFunc(failed.Failures, isReal) {
			return nil
		}
	}
	if breach, ok := errtype.As[*tangram.ScopeError](err); ok && touches(open, []string{breach.Input}) {
		return nil
	}
	return err
}

// touches reports whether a path leads to one of the places, or into it.
func touches(places []string, path []string) bool {
	return len(path) > 0 && slices.ContainsFunc(places, func(place string) bool {
		a, b := strings.Join(pathOf(place), ".")+".", strings.Join(path, ".")+"."
		return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
	})
}

// measure reads the file that {"file": NAME} names, so that an approval is one of its content.
func (h Host) measure(reference json.RawMessage) (Upload, error) {
	name, ok := ir.Value(member(ir.Split(reference), "file")).Text()
	if !ok {
		return Upload{}, errors.New(`give {"file": NAME}`)
	} else if h.Files == nil {
		return Upload{}, errors.New("there is no folder for files; the operator can name one with --files DIR")
	}
	upload := Upload{Name: path.Clean(name)}
	if info, err := fs.Stat(h.Files, upload.Name); err != nil {
		return upload, err
	} else if !info.Mode().IsRegular() {
		return upload, errors.New("it is not a regular file")
	}
	file, err := h.Files.Open(upload.Name)
	if err != nil {
		return upload, err
	}
	defer func() { _ = file.Close() }()
	sum := sha256.New()
	upload.Bytes, err = io.Copy(sum, file)
	upload.SHA256 = hex.EncodeToString(sum.Sum(nil))
	return upload, err
}

// withPins fills in the pinned inputs of the path, as the runtime will, so that the approver sees them.
func withPins(t agent.Target, input json.RawMessage) json.RawMessage {
	given := ir.Split(input)
	var filled []ir.Member
	for _, in := range t.Binding.Inputs {
		if value := pinOf(t, in); value != nil && in.In == ir.InPath && member(given, in.Name) == nil {
			filled = append(filled, ir.Member{Key: in.Name, Value: asDeclared(t.Graph, in, value)})
		}
	}
	return ir.Join('{', append(filled, given...))
}

// pinOf returns nil for an input that is not pinned.
func pinOf(t agent.Target, in *ir.Input) json.RawMessage {
	for _, scope := range t.Grant.Scopes {
		for _, name := range []string{in.Name, in.Wire} {
			if value, ok := scope.Pin[name]; ok && in.Takes(name) {
				return json.RawMessage(value)
			}
		}
	}
	return nil
}

// asDeclared returns a path's value as the type that an input declares: 7 for "7", or the reverse.
func asDeclared(g *ir.Graph, in *ir.Input, value json.RawMessage) json.RawMessage {
	text := plainText(value)
	_, isNumber := decode([]byte(text)).(json.Number)
	switch kind := g.Resolve(in.Schema).Kind; {
	case !isNumber || !json.Valid([]byte(text)):
		return value
	case kind == ir.String:
		return json.RawMessage(ir.ValueOf(text))
	case kind == ir.Integer || kind == ir.Number:
		return json.RawMessage(text)
	}
	return value
}

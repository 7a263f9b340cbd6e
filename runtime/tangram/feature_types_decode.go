package tangram

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
)

// A fitness says how much of a JSON value a Go value could take.
type fitness uint8

const (
	fitsNot    fitness = iota // the Go value is still zero
	fitsPartly                // a slice or map would not be sent back as it came
	fitsWholly
)

func fitsIf(ok bool) fitness {
	if ok {
		return fitsWholly
	}
	return fitsNot
}

// A valueDecoder reads JSON straight into Go values.
type valueDecoder struct {
	scanner
	choices map[choiceKey]unionChoice
}

// admits reports whether a value that starts with c is of the right JSON kind.
func (p *typePlan) admits(c byte) bool {
	switch p.form {
	case asBool:
		return c == 't' || c == 'f'
	case asInt, asUint, asFloat, asNumber:
		return c == '-' || isDecimalDigit(c)
	case asString, asTime:
		return c == '"'
	case asSlice:
		return c == '['
	case asMap, asStruct:
		return c == '{'
	case asPointer, asNullable:
		return c == 'n' || p.elem.get().admits(c)
	case asClearable:
		return c == '"' || p.elem.get().admits(c)
	case asFile, asObject:
		return false
	default:
		return true
	}
}

// holdsNumber reports whether p is a number, perhaps an optional one.
func (p *typePlan) holdsNumber() bool {
	switch p.form {
	case asInt, asUint, asFloat, asNumber:
		return true
	case asPointer, asNullable:
		return p.elem.get().holdsNumber()
	default:
		return false
	}
}

// decode consumes one value, whether or not it fits v, which must be zero.
func (d *valueDecoder) decode(p *typePlan, v reflect.Value) fitness {
	if first := d.peek(); !p.admits(first) && (first != '"' || !p.holdsNumber()) {
		d.skip()
		return fitsNot
	}
	switch p.form {
	case asBool:
		v.SetBool(d.boolean())
	case asString:
		v.SetString(string(d.text()))
	case asInt, asUint, asFloat, asNumber:
		return fitsIf(d.numeric(p.form, v))
	case asTime:
		return fitsIf(setTime(v, d.text()))
	case asRaw:
		v.SetBytes(bytes.Clone(d.skip()))
	case asPointer:
		return d.pointer(p, v)
	case asNullable, asClearable:
		return d.wrapper(p, v)
	case asSlice:
		return d.items(p.elem.get(), v)
	case asMap:
		return d.entries(p, v)
	case asStruct:
		d.fields(p, v)
	case asUnion:
		return d.union(p, v)
	default:
		return d.foreign(v)
	}
	return fitsWholly
}

// numeric also reads a number in quotes, as protobuf's JSON has every 64-bit integer.
func (d *valueDecoder) numeric(form goForm, v reflect.Value) bool {
	if d.peek() != '"' {
		return setNumber(form, v, d.number())
	}
	text := d.text()
	return isNumber(string(text)) && setNumber(form, v, text)
}

func setNumber(form goForm, v reflect.Value, text []byte) bool {
	switch form {
	case asInt:
		n, err := strconv.ParseInt(integerSpelling(string(text)), 10, 64)
		if err != nil || v.OverflowInt(n) {
			return false
		}
		v.SetInt(n)
	case asUint:
		n, err := strconv.ParseUint(integerSpelling(string(text)), 10, 64)
		if err != nil || v.OverflowUint(n) {
			return false
		}
		v.SetUint(n)
	case asFloat:
		f, err := strconv.ParseFloat(string(text), v.Type().Bits())
		if err != nil {
			return false
		}
		v.SetFloat(f)
	default:
		v.SetString(string(text))
	}
	return true
}

func (d *valueDecoder) foreign(v reflect.Value) fitness {
	std := json.NewDecoder(bytes.NewReader(d.skip()))
	std.UseNumber()
	if std.Decode(v.Addr().Interface()) != nil {
		v.SetZero()
		return fitsNot
	}
	return fitsWholly
}

func (d *valueDecoder) pointer(p *typePlan, v reflect.Value) fitness {
	if d.peek() == 'n' {
		d.skip()
		return fitsWholly
	}
	pointer := reflect.New(p.elem.typ)
	outcome := d.decode(p.elem.get(), pointer.Elem())
	if outcome != fitsNot {
		v.Set(pointer)
	}
	return outcome
}

// emptiedBy reports whether data starts with the null or "" of a wrapper.
func (p *typePlan) emptiedBy(data []byte) bool {
	if p.form == asClearable {
		return bytes.HasPrefix(data, []byte(`""`))
	}
	return bytes.HasPrefix(data, []byte("null"))
}

func (d *valueDecoder) wrapper(p *typePlan, v reflect.Value) fitness {
	target := slotOf(v)
	if p.emptiedBy(d.data[d.pos:]) {
		d.skip()
		*target = slot{state: slotEmptied}
		return fitsWholly
	}
	value := reflect.New(p.elem.typ).Elem()
	outcome := d.decode(p.elem.get(), value)
	if outcome != fitsNot {
		*target = slot{value.Interface(), slotFilled}
	}
	return outcome
}

// element decodes an element of a slice or map. A null keeps its place where
// nil can stand for it.
func (d *valueDecoder) element(p *typePlan, v reflect.Value) fitness {
	if d.peek() == 'n' && (p.form == asSlice || p.form == asMap) {
		d.skip()
		return fitsPartly
	}
	return d.decode(p, v)
}

func (d *valueDecoder) items(p *typePlan, v reflect.Value) fitness {
	outcome, n := fitsWholly, 0
	for more := d.enter(']'); more; more = d.next(']') {
		if n == v.Cap() {
			v.Grow(max(n, 2))
		}
		v.SetLen(n + 1)
		item := d.element(p, v.Index(n))
		if item != fitsWholly {
			outcome = fitsPartly
		}
		if item != fitsNot {
			n++
		}
	}
	if v.IsNil() {
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
	}
	v.SetLen(n)
	return outcome
}

func (d *valueDecoder) entries(p *typePlan, v reflect.Value) fitness {
	outcome := fitsWholly
	v.Set(reflect.MakeMap(v.Type()))
	for more := d.enter('}'); more; more = d.next('}') {
		if d.entry(p, v, string(d.key())) != fitsWholly {
			outcome = fitsPartly
		}
	}
	return outcome
}

// entry decodes a value into the map v, which it makes if need be.
func (d *valueDecoder) entry(p *typePlan, v reflect.Value, name string) fitness {
	if extra, ok := v.Addr().Interface().(*map[string]json.RawMessage); ok {
		if *extra == nil {
			*extra = map[string]json.RawMessage{}
		}
		(*extra)[name] = bytes.Clone(d.skip())
		return fitsWholly
	}
	value := reflect.New(p.elem.typ).Elem()
	outcome := d.element(p.elem.get(), value)
	if outcome == fitsNot {
		value = reflect.Value{} // deletes an earlier member of that name
	} else if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	v.SetMapIndex(mapKey(v, name), value)
	return outcome
}

func mapKey(m reflect.Value, name string) reflect.Value {
	return reflect.ValueOf(name).Convert(m.Type().Key())
}

func (d *valueDecoder) fields(p *typePlan, v reflect.Value) {
	next, reached := 0, 0
	for more := d.enter('}'); more; more = d.next('}') {
		name := d.key()
		// Servers mostly send members in the order that they declare them.
		i, declared := next, next < len(p.fields) && p.fields[next].name == string(name)
		if !declared {
			i, declared = p.byName[string(name)]
		}
		if !declared {
			d.keep(p, v, name)
			continue
		}
		if i < reached { // this may be its second time
			p.forget(p.fields[i], v)
		}
		next, reached = i+1, max(reached, i+1)
		if start := d.pos; d.field(p.fields[i], v) != fitsWholly && d.err == nil && p.keepsMismatches() {
			d.pos = start
			d.keep(p, v, name)
		}
	}
}

func (d *valueDecoder) field(f *fieldPlan, owner reflect.Value) fitness {
	p := f.get()
	// Where a nil pointer or zero union means absent, a null does not fit.
	if d.peek() == 'n' && (f.nullable || p.form == asPointer || p.form == asUnion) {
		d.skip()
		return fitsIf(f.nullable)
	}
	return d.decode(p, owner.Field(f.index))
}

// keepsMismatches reports whether a struct has an Extra that takes any value. A
// typed one is for undeclared members only.
func (p *typePlan) keepsMismatches() bool {
	return p.rest != nil && p.rest.get().elem.get().form == asRaw
}

// keep consumes a value into the Extra of a struct, if it has one.
func (d *valueDecoder) keep(p *typePlan, v reflect.Value, name []byte) {
	if p.rest == nil {
		d.skip()
		return
	}
	d.entry(p.rest.get(), v.Field(p.rest.index), string(name))
}

// forget undoes the decoding of a field of the struct v.
func (p *typePlan) forget(f *fieldPlan, v reflect.Value) {
	v.Field(f.index).SetZero()
	if p.rest == nil {
		return
	}
	if extra := v.Field(p.rest.index); extra.Len() > 0 {
		extra.SetMapIndex(mapKey(extra, f.name), reflect.Value{})
	}
}

// Every runtime picks the variant of a union by this rule.
//
// If the value is an object and the union has a tag property, the candidates
// are the variants with the value's tag or, failing those, the variants with
// no tags: none is given a tag that it lacks. Otherwise all are. A lone variant with the tag is taken as it
// is. Among the candidates that fit, the fewest faults win, then the most
// points, then the first. If none fits, the value is Unknown.
//
//   - A scalar fits a type that can hold it. An integer type earns a point.
//   - An enum earns two points if it lists the value, and otherwise a fault.
//   - An object earns a fault for each required property that it lacks, and a
//     point for each declared one that is null or of the right JSON kind. With
//     faults and no declared property at all, it does not fit.
//   - An array fits if all its items do, and earns their faults and points.
//   - A map fits if all its values do, and earns nothing.
//   - A union within a union counts as its own best variant.
type unionScore struct {
	fits           bool
	faults, points int
}

func (s unionScore) beats(other unionScore) bool {
	if !s.fits || !other.fits {
		return s.fits
	}
	return s.faults < other.faults || s.faults == other.faults && s.points > other.points
}

type unionChoice struct {
	variant *fieldPlan // nil if none fits
	score   unionScore
}

type choiceKey struct {
	union *typePlan
	pos   int
}

// A jsonSpan is a well-formed value in the decoder's data. It is split at most
// once, however many variants look at it.
type jsonSpan struct {
	name  []byte // if it is a member
	pos   int
	parts []jsonSpan
}

func (d *valueDecoder) at(pos int) *valueDecoder {
	return &valueDecoder{scanner: scanner{data: d.data, pos: pos, maxDepth: d.maxDepth}}
}

// split returns the items or members of an array or object.
func (d *valueDecoder) split(span *jsonSpan) []jsonSpan {
	if span.parts != nil {
		return span.parts
	}
	s, closer := d.at(span.pos), byte(']')
	if s.peek() == '{' {
		closer = '}'
	}
	span.parts = make([]jsonSpan, 0, 8)
	for more := s.enter(closer); more; more = s.next(closer) {
		var part jsonSpan
		if closer == '}' {
			part.name = s.key()
		}
		s.peek()
		part.pos = s.pos
		s.skip()
		span.parts = append(span.parts, part)
	}
	return span.parts
}

func (d *valueDecoder) union(p *typePlan, v reflect.Value) fitness {
	start := d.pos
	raw := d.skip()
	if d.err != nil {
		return fitsNot
	}
	choice, known := d.choices[choiceKey{p, start}]
	if !known {
		choice = d.choose(p, &jsonSpan{pos: start})
	}
	if f := choice.variant; f != nil {
		d.pos = start
		if outcome := d.decode(f.get(), v.Field(f.index)); outcome != fitsNot {
			return outcome
		}
	}
	v.Field(p.rest.index).SetBytes(bytes.Clone(raw))
	return fitsWholly
}

func (d *valueDecoder) choose(p *typePlan, span *jsonSpan) (best unionChoice) {
	if d.data[span.pos] == 'n' {
		return best // a variant that held null would look unset
	}
	candidates, tagged := d.candidates(p, span)
	for _, f := range candidates {
		score := d.scoreVariant(f, span)
		score.fits = score.fits || tagged && len(candidates) == 1
		if score.beats(best.score) {
			best = unionChoice{f, score}
		}
	}
	return best
}

// candidates returns the variants that the value's tag leaves, and whether
// they have that tag.
func (d *valueDecoder) candidates(p *typePlan, span *jsonSpan) (variants []*fieldPlan, tagged bool) {
	if p.tag == "" || d.data[span.pos] != '{' {
		return p.fields, false
	}
	tag, ok := d.tagOf(p, span)
	var untagged []*fieldPlan
	for _, f := range p.fields {
		if ok && slices.Contains(f.tags, tag) {
			variants = append(variants, f)
		} else if len(f.tags) == 0 {
			untagged = append(untagged, f)
		}
	}
	if variants == nil {
		return untagged, false
	}
	return variants, true
}

func (d *valueDecoder) tagOf(p *typePlan, span *jsonSpan) (tag string, ok bool) {
	for _, part := range slices.Backward(d.split(span)) {
		if string(part.name) == p.tag {
			return d.at(part.pos).spelling(), d.data[part.pos] == '"'
		}
	}
	return "", false
}

// spelling consumes a value and returns it as a struct tag would list it.
func (s *scanner) spelling() string {
	switch c := s.peek(); {
	case c == '"':
		return string(s.text())
	case c == '-' || isDecimalDigit(c):
		return integerSpelling(string(s.number()))
	default:
		return string(s.skip())
	}
}

func (d *valueDecoder) scoreVariant(f *fieldPlan, span *jsonSpan) unionScore {
	score := d.scoreSpan(&f.planRef, span)
	if score.fits && f.enum != nil {
		if slices.Contains(f.enum, d.at(span.pos).spelling()) {
			score.points += 2
		} else {
			score.faults++
		}
	}
	return score
}

func (d *valueDecoder) scoreSpan(r *planRef, span *jsonSpan) unionScore {
	p, first := r.get(), d.data[span.pos]
	if !p.admits(first) {
		return unionScore{}
	}
	switch p.form {
	case asBool, asString, asNumber, asRaw:
		return unionScore{fits: true}
	case asPointer, asNullable, asClearable:
		if p.emptiedBy(d.data[span.pos:]) {
			return unionScore{fits: true}
		}
		return d.scoreSpan(&p.elem, span)
	case asSlice:
		return d.scoreParts(&p.elem, span)
	case asMap:
		return unionScore{fits: d.scoreParts(&p.elem, span).fits}
	case asStruct:
		return d.scoreFields(p, span)
	case asUnion:
		return d.scoreUnion(p, span)
	default:
		score := unionScore{fits: d.at(span.pos).decode(p, reflect.New(r.typ).Elem()) != fitsNot}
		if p.form == asInt || p.form == asUint {
			score.points = 1
		}
		return score
	}
}

func (d *valueDecoder) scoreParts(elem *planRef, span *jsonSpan) unionScore {
	total := unionScore{fits: true}
	parts := d.split(span)
	for i := range parts {
		score := d.scoreSpan(elem, &parts[i])
		if !score.fits {
			return score
		}
		total.faults += score.faults
		total.points += score.points
	}
	return total
}

func (d *valueDecoder) scoreFields(p *typePlan, span *jsonSpan) unionScore {
	score := unionScore{fits: p.required == 0, faults: p.required}
	seen := make([]bool, len(p.fields))
	for _, part := range slices.Backward(d.split(span)) {
		i, declared := p.byName[string(part.name)]
		if !declared || seen[i] {
			continue
		}
		seen[i], score.fits = true, true
		if !p.fields[i].optional {
			score.faults--
		}
		if first := d.data[part.pos]; first == 'n' || p.fields[i].get().admits(first) {
			score.points++
		}
	}
	return score
}

// scoreUnion remembers its answers. Otherwise unions of unions, or of arrays
// of them, would take exponential time.
func (d *valueDecoder) scoreUnion(p *typePlan, span *jsonSpan) unionScore {
	key := choiceKey{p, span.pos}
	choice, known := d.choices[key]
	if !known {
		if d.choices == nil {
			d.choices = map[choiceKey]unionChoice{}
		}
		d.choices[key] = unionChoice{} // ends the search in a union that contains itself
		choice = d.choose(p, span)
		d.choices[key] = choice
	}
	return choice.score
}

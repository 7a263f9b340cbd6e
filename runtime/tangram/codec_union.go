package tangram

import (
	"bytes"
	"reflect"
	"slices"
)

// Every runtime picks the variant of a union by this rule.
//
// If the value is an object and the union has a tag property, the candidates
// are the variants with the value's tag or, failing those, the variants with
// no tags: none is given a tag that it lacks. Otherwise all are. A lone variant with the tag is taken as it
// is. Among the candidates that fit, the fewest faults win, then the most
// merits, then the first. If none fits, the value is Unknown.
//
//   - A scalar fits a type that can hold it. An integer type earns a merit.
//   - An enum earns two merits if it lists the value, and otherwise a fault.
//   - An object earns a fault for each required property that it lacks, and a
//     merit for each declared one that is null or of the right JSON kind. With
//     faults and no declared property at all, it does not fit.
//   - An array fits if all its items do, and earns their faults and merits.
//   - A map fits if all its values do, and earns nothing.
//   - A union within a union counts as its own best variant.
type unionScore struct {
	fits           bool
	faults, merits int
}

func (s unionScore) beats(other unionScore) bool {
	if !s.fits || !other.fits {
		return s.fits
	}
	return s.faults < other.faults || s.faults == other.faults && s.merits > other.merits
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
		score := d.judgeVariant(f, span)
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

func (d *valueDecoder) judgeVariant(f *fieldPlan, span *jsonSpan) unionScore {
	score := d.judge(&f.planRef, span)
	if score.fits && f.enum != nil {
		if slices.Contains(f.enum, d.at(span.pos).spelling()) {
			score.merits += 2
		} else {
			score.faults++
		}
	}
	return score
}

func (d *valueDecoder) judge(r *planRef, span *jsonSpan) unionScore {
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
		return d.judge(&p.elem, span)
	case asSlice:
		return d.judgeParts(&p.elem, span)
	case asMap:
		return unionScore{fits: d.judgeParts(&p.elem, span).fits}
	case asStruct:
		return d.judgeFields(p, span)
	case asUnion:
		return d.judgeUnion(p, span)
	default:
		score := unionScore{fits: d.at(span.pos).decode(p, reflect.New(r.typ).Elem()) != fitsNot}
		if p.form == asInt || p.form == asUint {
			score.merits = 1
		}
		return score
	}
}

func (d *valueDecoder) judgeParts(elem *planRef, span *jsonSpan) unionScore {
	total := unionScore{fits: true}
	parts := d.split(span)
	for i := range parts {
		score := d.judge(elem, &parts[i])
		if !score.fits {
			return score
		}
		total.faults += score.faults
		total.merits += score.merits
	}
	return total
}

func (d *valueDecoder) judgeFields(p *typePlan, span *jsonSpan) unionScore {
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
			score.merits++
		}
	}
	return score
}

// judgeUnion remembers its answers. Otherwise unions of unions, or of arrays
// of them, would take exponential time.
func (d *valueDecoder) judgeUnion(p *typePlan, span *jsonSpan) unionScore {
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

package tangram

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// prepareInScope fills in the pins, prepares the call, and records what the pins and rules make of it.
func prepareInScope(c *call, prepare func(*call) error) error {
	if c.entry.declared == nil && !c.entry.isRaw() { // a poll, of which only the link is new
		return prepare(c)
	}
	j := judgement{operation: c.operation, scopes: c.allScopes()}
	var contradicted *pin
	if !c.entry.isRaw() {
		contradicted = fillPins(c, j.scopes)
	}
	if err := prepare(c); contradicted != nil && CodeOf(err) == CodeInvalidInput {
		c.decision = Denied
		return refuseByScope(c.entry, CodePolicyDenied, contradicted.fault(""))
	} else if err != nil {
		return err
	}
	if err := j.judgeCall(c); err != nil {
		return err
	}
	if j.denial == nil {
		j.denial = unsearchableAccept(c)
	}
	j.record(c)
	return checkMarkers(c)
}

// A judgement gathers what the scopes have against one request.
type judgement struct {
	operation
	scopes []*scope
	denial *ScopeError
	asking []*ScopeError // the broken rules that ask for confirmation

	subject string // what comes before a reason that is about another action than the one called
	isLink  bool   // a server wrote the request, so only its path must have what is pinned or limited
}

// record leaves the outcome for authorize. A later page, which is allowed already, goes there again if it breaks more.
func (j *judgement) record(c *call) {
	confirmed := c.brokenRules
	c.breach, c.brokenRules = nil, nil
	if j.denial != nil {
		c.breach, c.decision = refuseByScope(c.entry, CodePolicyDenied, j.denial), NotEvaluated
		return
	}
	for _, fault := range j.asking {
		if !slices.Contains(c.brokenRules, fault.Reason) {
			c.brokenRules = append(c.brokenRules, fault.Reason)
		}
		if !slices.Contains(confirmed, fault.Reason) {
			c.decision = NotEvaluated
		}
	}
	if j.asking != nil {
		all := &ScopeError{ScopeRule, j.asking[0].Input, strings.Join(c.brokenRules, "; ")}
		c.breach = refuseByScope(c.entry, CodeConfirmationRequired, all)
	}
}

// withBreach returns the stricter of a decision and that of the pins and rules.
func (c *call) withBreach(decision Decision) Decision {
	if c.breach == nil || decision == Denied {
		return decision
	} else if c.brokenRules == nil {
		return Denied
	}
	return ConfirmationRequired
}

func refuseByScope(e *entry, code string, fault *ScopeError) *PolicyError {
	err := &PolicyError{base: e.errorBase(code, "not sent: "+fault.Reason), Reason: fault.Reason}
	if code == CodeConfirmationRequired {
		err.base = e.errorBase(code, "not sent: it needs confirmation, because "+fault.Reason)
		err.Remedy = "keep to the rule, or set Policy.Confirm"
	}
	err.Err = fault
	return err
}

// judgeCall judges a call as each action that a server may take it for.
func (j *judgement) judgeCall(c *call) error {
	e, sent := c.entry, sentBy(c)
	var path string
	var others []*entry
	var err error
	if e.isRaw() {
		path = e.Path
		others, err = j.table.reachedBy(e.Method, path, j.baseURL)
		if len(others) == 0 {
			j.judge(e, sent, hidesFields(c, e))
		}
	} else {
		j.judge(e.declared, sent, hidesFields(c, e.declared))
		others, err = j.table.overlapping(e, c.args)
		if len(others) > 0 {
			path, _ = e.spell(c.args, false)
			path = e.Server.Suffix + path
		}
	}
	for _, other := range others {
		if other.Key != e.Key {
			j.subject = fmt.Sprintf("its path is also that of %s, and there ", other.Action)
		}
		j.judge(other, sent.withPath(other, path), hidesFields(c, other))
		j.subject = ""
	}
	return err
}

// judge holds what is sent against all that the scopes ask of one action.
func (j *judgement) judge(e *entry, sent sentValues, hidden bool) {
	for _, s := range j.scopes {
		plan := s.plan(j.operation, e)
		if plan.lacks != "" {
			j.add(false, &ScopeError{ScopeOutside, plan.lacks, "it is outside the scope: it does not take the pinned input " + plan.lacks})
		}
		j.judgeValues(e, plan, sent, hidden)
	}
}

func (j *judgement) judgeValues(e *entry, plan *scopePlan, sent sentValues, hidden bool) {
	for i := range plan.pins {
		j.add(false, j.pinFault(e, &plan.pins[i], sent, hidden))
	}
	for i := range plan.limits {
		l := &plan.limits[i]
		if words := j.ruleFault(e, l, sent, hidden); words != "" {
			j.add(l.asks, &ScopeError{ScopeRule, l.name, words})
		}
	}
}

func (j *judgement) add(asks bool, fault *ScopeError) {
	if fault == nil {
		return
	}
	fault.Reason = j.subject + fault.Reason
	if asks {
		j.asking = append(j.asking, fault)
	} else {
		j.denial = cmp.Or(j.denial, fault)
	}
}

const hiddenFields = "the body cannot be searched for it; give the body as a value, under its own media type"

func (p *pin) fault(detail string) *ScopeError {
	reason := fmt.Sprintf("%s is pinned to %s", p.name, appendJSON(nil, p.text))
	if detail != "" {
		reason += ", and " + detail
	}
	return &ScopeError{ScopePin, p.name, reason}
}

func (j *judgement) pinFault(e *entry, p *pinPlan, sent sentValues, hidden bool) *ScopeError {
	for i := range sent {
		if v := &sent[i]; v.in != inBody && v.mayBe(e, p.name, p.inputs) && pinText(v.value) != p.text {
			return p.fault("")
		}
	}
	if hidden {
		return p.fault(hiddenFields)
	}
	for _, f := range p.fills {
		if !f.withBody && j.lacks(sent, f.inputSpec) {
			return p.fault("must be sent")
		}
	}
	if how := sent.movesPlace(e, p.inputs); how != "" {
		return p.fault(how)
	}
	return nil
}

func (j *judgement) lacks(sent sentValues, in *inputSpec) bool {
	return (!j.isLink || in.In == inPath) && !sent.has(in)
}

// ruleFault says how what is sent breaks a limit, or returns "".
func (j *judgement) ruleFault(e *entry, l *limitPlan, sent sentValues, hidden bool) string {
	const says = "a rule says that "
	if hidden {
		return "a rule limits " + l.name + ", and " + hiddenFields
	}
	if l.inputs == nil && !j.isLink || slices.ContainsFunc(l.inputs, func(in *inputSpec) bool { return j.lacks(sent, in) }) {
		return says + l.name + mustBeGiven
	}
	for i := range sent {
		if path, reaches := l.pathIn(e, &sent[i]); reaches {
			if fault := l.brokenAt(j.operation, sent[i].value, path); fault != "" {
				return says + l.name + fault
			}
		}
	}
	if slices.ContainsFunc(l.inputs, func(in *inputSpec) bool { return in.In == inPath }) {
		if how := sent.movesPlace(e, l.inputs); how != "" {
			return "a rule limits " + l.name + ", and " + how
		}
	}
	return ""
}

// pathIn reports whether a server may find the limited value in v, and where.
func (l *limitPlan) pathIn(e *entry, v *sentValue) (path []string, reaches bool) {
	inWholeBody := len(l.inputs) > 0 && l.inputs[0].In == inBody
	switch {
	case v.in == inBody:
		return l.path, inWholeBody
	case inWholeBody: // many servers merge the query with the body
		return l.path[min(len(l.path), 1):], len(l.path) > 0 && v.in != inField && areTwins(v.name, l.path[0])
	case v.mayBe(e, l.head, l.inputs):
		return l.path, true
	}
	return nil, len(l.path) > 0 && areTwins(v.name, l.name) && !v.isInputOf(e)
}

// checkScopedLink refuses a link, which the error calls what, if judgeLink finds a fault in it.
func checkScopedLink(c *call, what, method string, to *url.URL) error {
	fault, err := c.enforcer().judgeLink(c, method, to)
	if fault == nil {
		return err
	}
	fault.Reason = what + " leaves the scope: " + fault.Reason
	return refuseByScope(c.entry, CodePolicyDenied, fault)
}

// judgeLink returns what the pins and rules have against a link or a redirect within the origin. Nobody is asked to confirm one.
func judgeLink(c *call, method string, to *url.URL) (*ScopeError, error) {
	if !c.scoped() {
		return nil, nil
	}
	base, err := chooseEndpoint(c.operation, false)
	if err != nil || !sameOrigin(to, base.url) {
		return nil, err
	}
	path, routes, err := linkRoutes(c, method, base, to)
	if err != nil {
		return nil, err
	}
	own := cmp.Or(c.entry.declared, c.entry)
	ownPath, ownQuery := c.entry.spell(c.args, true)
	query := sentValues{}.withFields(inQuery, to.RawQuery)
	j := judgement{operation: c.operation, scopes: c.allScopes(), isLink: true}
	for _, s := range j.scopes {
		if len(s.pins) > 0 && climbs(readings(to.EscapedPath())[0]) {
			j.add(false, s.pins[0].fault(`the path must not have ".." as a segment`))
		}
	}
	judged := sentValues{}.withFields(inQuery, ownQuery).withExtraQuery(cmp.Or(c.extras.query, new(object)))
	added := slices.DeleteFunc(slices.Clone(query), func(v sentValue) bool { return slices.Contains(judged, v) })
	j.judgeQuery(own, added)
	if len(routes) == 0 && path != "" {
		err = j.judgeBeginning(own, path)
	}
	for _, e := range routes {
		if e.Key != own.Key {
			j.judge(e, query.withPath(e, path), false)
		} else if path != own.Server.Suffix+ownPath {
			j.judge(e, added.withPath(e, path), false)
		}
	}
	if j.denial == nil && j.asking != nil {
		return j.asking[0], err
	}
	return j.denial, err
}

// judgeQuery holds a link's query, wherever it leads, against what the scopes ask of the action that gave the link.
func (j *judgement) judgeQuery(e *entry, query sentValues) {
	for _, s := range j.scopes {
		plan := s.plan(j.operation, e)
		for i := range query {
			v := &query[i]
			for _, p := range plan.pins {
				if v.mayBe(e, p.name, p.inputs) && v.value != p.text {
					j.add(false, p.fault(""))
				}
			}
			for _, l := range plan.limits {
				if path, reaches := l.pathIn(e, v); reaches {
					if fault := l.brokenAt(j.operation, v.value, path); fault != "" {
						j.add(false, &ScopeError{ScopeRule, l.name, "a rule says that " + l.name + fault})
					}
				}
			}
		}
	}
}

// linkRoutes returns a link's escaped path below the base URL, and the actions that it may reach.
func linkRoutes(c *call, method string, base *endpoint, to *url.URL) (path string, routes []*entry, err error) {
	path, below := pathBelow(strings.TrimSuffix(base.path, c.entry.Server.Suffix), to.EscapedPath())
	switch {
	case !below:
		return "", nil, nil
	case c.entry.isRaw():
		routes, err = c.table.reachedBy(method, path, c.baseURL)
		return path, routes, err
	}
	from := *c.entry
	from.ActionID = "" // another binding of the action may have the pinned places elsewhere
	routes, err = c.table.reached(method, path, to.RawQuery, &from)
	if own := c.entry.declared; own != nil && !slices.Contains(routes, own) && own.fitsBelow(own.Server.Suffix, pathVariants(path)) {
		routes = append(routes, own)
	}
	return path, routes, err
}

// judgeBeginning holds a path that matches no route to the pinned places of the routes that it begins as.
func (j *judgement) judgeBeginning(own *entry, escaped string) error {
	if !slices.ContainsFunc(j.scopes, func(s *scope) bool { return len(s.pins) > 0 }) {
		return nil
	}
	routes, err := j.table.mayBegin(escaped)
	for _, segments := range placeReadings(escaped) {
		for _, e := range routes {
			p, at := j.strayPlace(e, segments, e.Key == own.Key)
			if p != nil && !slices.ContainsFunc(routes, func(other *entry) bool { return other.spellsOut(segments[:at+1]) }) {
				j.add(false, p.fault(""))
			}
		}
	}
	return err
}

// mayBegin returns the bindings whose first word a path has, which spares parsing the rest.
func (t *Table) mayBegin(escaped string) (routes []*entry, err error) {
	rows, err := t.rows()
	text := strings.ToLower(decodePath(decodePath(decodePath(escaped))))
	for _, r := range rows {
		_, word, _ := strings.Cut(r.names[routeColumn], "/")
		word = word[:strings.IndexAny(word+"/", "/{?#%")]
		if t.api.Connector == nil && !strings.Contains(text, strings.ToLower(word)) { // a connector may change the path
			continue
		}
		e, err := t.entry(r.key)
		if err != nil {
			return nil, err
		}
		routes = append(routes, e)
	}
	return routes, err
}

// placeReadings returns the segments that a strict server and lenient ones see in a path, in their own letter case.
func placeReadings(escaped string) (all [][]string) {
	for i, text := range []string{escaped, escaped, readings(escaped)[0]} {
		var segments []string
		for segment := range strings.SplitSeq(text, "/") {
			segment = decodePath(segment)
			if i > 0 {
				segment = bareSegment(segment)
			}
			if segment != "" && segment != "." {
				segments = append(segments, segment)
			}
		}
		all = append(all, segments)
	}
	return all
}

// places returns the segments of e's route below the base URL, with "{name}" for a variable.
func (e *entry) places() []string {
	route := e.Server.Suffix
	for _, part := range e.template.path {
		route += decodePath(part.literal)
		if part.variable != "" {
			route += "{" + part.variable + "}"
		}
	}
	return strings.FieldsFunc(route, func(c rune) bool { return c == '/' })
}

// valuesAt returns the variables of a place and their values, if a segment fits it. A literal ending is optional.
func valuesAt(place, segment string) (values map[string]string, fits bool) {
	parts := parseTemplateParts(place)
	if parts[0].variable == "" {
		return nil, strings.EqualFold(place, segment)
	} else if len(parts) == 1 && parts[0].literal == "" {
		return map[string]string{parts[0].variable: segment}, true
	}
	expression := "(?is)^"
	for _, part := range parts {
		literal := regexp.QuoteMeta(strings.ToValidUTF8(part.literal, "\uFFFD"))
		if part.variable == "" {
			expression += "(?:" + literal + ")?"
		} else {
			expression += literal + "(.+?)"
		}
	}
	match := regexp.MustCompile(expression + "$").FindStringSubmatch(segment)
	values = map[string]string{}
	for i := 1; i < len(match); i++ {
		values[parts[i-1].variable] = match[i]
	}
	return values, match != nil
}

// spellsOut reports whether e's route begins with the segments, and has the last as a literal.
func (e *entry) spellsOut(segments []string) bool {
	places := e.places()
	if len(places) < len(segments) || strings.Contains(places[len(segments)-1], "{") {
		return false
	}
	return slices.EqualFunc(places[:len(segments)], segments, func(place, segment string) bool {
		_, fits := valuesAt(place, segment)
		return fits
	})
}

// strayPlace returns the first pin that has another value in segments that begin as e's route does, and where.
// Any path begins as a route that starts with variables, so a literal must come first unless e is the call's own.
func (j *judgement) strayPlace(e *entry, segments []string, anchored bool) (stray *pin, strayAt int) {
	at, mount := 0, len(segmentsOf(e.Server.Suffix))
	for i, place := range e.places() {
		if at >= len(segments) {
			break
		}
		values, fits := valuesAt(place, segments[at])
		if !fits {
			break
		}
		width := 1
		for _, variable := range slices.Sorted(maps.Keys(values)) {
			p := j.pinAt(e, variable)
			if p == nil {
				continue
			}
			n := strings.Count(p.text, "/") + 1 // a value with slashes may span segments
			if n > 1 && at+n <= len(segments) && strings.Join(segments[at:at+n], "/") == p.text {
				width = n
			} else if values[variable] != p.text && stray == nil {
				stray, strayAt = p, at
			}
			if anchored && stray != nil {
				return stray, strayAt
			}
		}
		anchored = anchored || values == nil && i >= mount
		at += width
	}
	return nil, 0
}

// pinAt returns the pin that a variable of e's path takes, if any.
func (j *judgement) pinAt(e *entry, variable string) *pin {
	for _, s := range j.scopes {
		for _, p := range s.plan(j.operation, e).pins {
			if slices.ContainsFunc(p.inputs, func(in *inputSpec) bool { return in.In == inPath && in.Wire == variable }) {
				return &p.pin
			}
		}
	}
	return nil
}

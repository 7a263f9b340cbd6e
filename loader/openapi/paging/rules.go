package paging

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// The names of cursors and links, as keyOf spells them, the most telling first.
const (
	cursorNames = "pagetoken nextpagetoken nexttoken cursor nextcursor startcursor pagecursor " +
		"continuationtoken continuation continue paginationtoken marker nextmarker exclusivestartkey bookmark"
	// looseCursorNames are a cursor only with a result that plainly has one.
	looseCursorNames = "after pageafter page offset start from token next position"
	nextCursorNames  = "nextpagetoken nextcursor nexttoken nextpagecursor endcursor nextmarker nextcontinuationtoken lastevaluatedkey"
	nextURLNames     = "nextlink odatanextlink nexturl nextpageurl nextpageuri nextpagelink nexturi nexthref nextrecordsurl"
	lastIDNames      = "startingafter afterid startafter after"
	positionNames    = ir.NumberNames + " " + offsetNames + " " + looseOffsetNames + " " + cursorNames + " " + looseCursorNames + " " +
		lastIDNames + " endingbefore beforeid before pagebefore sinceid maxid skiptoken"
)

// backNames pairs an input that leads forward with those that lead back.
var backNames = map[string]string{
	"startingafter": "endingbefore", "afterid": "beforeid", "startafter": "endbefore", "after": "before", "pageafter": "pagebefore",
	"nextcursor": "prevcursor previouscursor", "nexttoken": "prevtoken previoustoken", "nextpagetoken": "prevpagetoken previouspagetoken",
	"next": "prev previous",
}

// byCursor pairs an input with what the response has to be sent back in it.
func (s *operation) byCursor() *ir.Paging {
	for key := range strings.FieldsSeq(cursorNames + " " + looseCursorNames) {
		in := s.inputs.find(ir.Any, key)
		if !in.found() || in.is(ir.Integer) && !among(key, cursorNames) {
			continue
		}
		if next := s.cursorFor(in); next.found() && !next.isURL() {
			return &ir.Paging{Kind: ir.ByCursor, Input: in.path, Next: next.path}
		}
		if !among(key, cursorNames) {
			continue
		}
		if next := quotedCursor(in.description); next != nil {
			return &ir.Paging{Kind: ir.ByCursor, Input: in.path, Next: next}
		}
		if header := s.header(func(h field) bool { return !h.isURL() && (h.key == key || among(h.key, nextCursorNames)) }); header != "" {
			return &ir.Paging{Kind: ir.ByCursor, Input: in.path, Header: header}
		}
	}
	return nil
}

// byUndeclaredCursor leaves it to the runtime to find what the result's schema does not show.
func (s *operation) byUndeclaredCursor() *ir.Paging {
	in := s.inputs.find(ir.Any, cursorNames)
	if loose := s.inputs.find(ir.String, "offset after page"); !in.found() && loose.found() && loose.isOpaque() {
		in = loose
	}
	if token := s.inputs.find(ir.String, "token skiptoken"); !in.found() && token.found() && s.size().found() && !s.mayBeCredential(token) {
		in = token
	}
	if !in.found() {
		return nil
	}
	return &ir.Paging{Kind: ir.ByCursor, Input: in.path}
}

func (s *operation) mayBeCredential(f field) bool {
	return s.b.Input(f.path[0]).Required || f.mentions("auth", "access", "api", "key")
}

func (f field) isOpaque() bool { return f.is(ir.String) && f.mentions("token", "cursor", "opaque") }

// quotedCursor finds a cursor that the result's schema leaves out in its input's
// description, where that quotes both its name and the object that holds it.
func quotedCursor(description string) ir.Path {
	var parent, name string
	for i, quoted := range strings.Split(description, "`") {
		for word := range strings.SplitSeq(quoted, ".") {
			switch key := keyOf(word); {
			case i%2 == 0:
			case among(key, nextCursorNames):
				name = word
			case containsAny(key, "meta", "paging", "pagination", "pageinfo") && !among(key, cursorNames):
				parent = word
			}
		}
	}
	if parent == "" || name == "" {
		return nil
	}
	return ir.Path{parent, name}
}

func (s *operation) cursorFor(in field) field {
	outputs := filter(s.outputs, func(f field) bool { return f.fits(in) })
	if next := outputs.find(ir.Any, "next"+in.key+" nextpage"+in.key); next.found() {
		return next
	}
	same := outputs.find(ir.Any, in.key)
	if among(in.key, cursorNames) {
		if next := outputs.find(ir.Any, nextCursorNames); next.found() && (!same.found() || !strings.HasPrefix(in.key, "next")) {
			return next
		}
		if next := outputs.find(ir.Any, "next"); next.found() {
			if containsAny(next.parent, "cursor") || next.mentions("cursor", "token") {
				return next
			}
			return field{} // so the output of the same name is the current page's
		}
		if same.found() {
			return same
		}
		return filter(deepOutputsOf(s.g, s.b.ResultSchema()), func(f field) bool { return f.fits(in) }).find(ir.Any, nextCursorNames)
	}
	if in.key == "position" {
		return same
	}
	if strings.HasSuffix(in.key, "after") {
		if same.found() && same.parent != "" {
			return same
		}
		return outputs.find(ir.Any, "endcursor nextcursor")
	}
	return field{}
}

// fits reports whether an output's value can be sent in an input.
func (f field) fits(in field) bool {
	if in.is(ir.Object) || f.is(ir.Object) {
		return in.is(ir.Object) && f.is(ir.Object)
	}
	return !f.is(ir.Boolean) && !f.is(ir.Array) && (!f.is(ir.Integer) || among(in.key, cursorNames))
}

// backOf returns the input that leads the other way than forward does.
func (s *operation) backOf(forward ir.Path) ir.Path {
	i := slices.IndexFunc(s.inputs, func(f field) bool { return slices.Equal(f.path, forward) })
	if i < 0 {
		return nil
	}
	back := s.inputs.find(s.inputs[i].schema.Kind, backNames[s.inputs[i].key])
	if !back.found() || strings.HasPrefix(back.schema.Format, "date") {
		return nil
	}
	return back.path
}

func (f field) isURL() bool {
	return among(f.schema.Format, "uri url uri-reference") || containsAny(f.parent, "link") ||
		f.mentions("url", "link to", " uri") && !f.mentions("token", "cursor", "parameter")
}

func (s *operation) byLastID() *ir.Paging {
	in := s.inputs.find(ir.String, lastIDNames)
	if !in.found() || !s.outputs.find(ir.Boolean, ir.MoreNames).found() || s.undescribed || in.schema.Format == "date-time" {
		return nil
	}
	item := s.g.ItemOf(s.g.SchemaAt(s.b.ResultSchema(), s.items))
	described := s.g.Resolve(item).Union != nil || len(s.g.Resolve(item).Properties) > 0
	if !described || s.g.SchemaAt(item, ir.Path{"id"}) == nil {
		return nil
	}
	return &ir.Paging{Kind: ir.ByLastID, Input: in.path}
}

func (s *operation) byNextURL() *ir.Paging {
	if next := s.outputs.find(ir.String, nextURLNames); next.found() {
		return &ir.Paging{Kind: ir.ByNextURL, Next: next.path}
	}
	// The rest of a page as Django REST framework writes it confirms a bare "next".
	confirmed := s.outputs.find(ir.String, "previous").found() && s.items.String() == "results" &&
		(s.outputs.find(ir.Integer, "count").found() || s.inputs.find(ir.String, "cursor").found())
	for _, f := range s.outputs {
		bare := among(f.key, "next nextpage") && (f.isURL() || confirmed && f.parent == "")
		if f.is(ir.String) && (bare || f.key == "nextpath") {
			return &ir.Paging{Kind: ir.ByNextURL, Next: f.path}
		}
	}
	return nil
}

// header returns the name of the first declared header that fits, or "".
func (s *operation) header(fits func(field) bool) string {
	for _, name := range slices.Sorted(maps.Keys(s.headers.Here)) {
		key := keyOf(strings.TrimPrefix(strings.ToLower(name), "x-"))
		if fits(field{key: key, schema: &ir.Schema{}, description: s.headers.Here[name]}) && ir.IsToken(name) {
			return name
		}
	}
	return ""
}

func (s *operation) byHeader() *ir.Paging {
	header := s.header(func(h field) bool {
		return h.key != "link" && (among(h.key, nextURLNames) || (strings.Contains(h.key, "next") || h.mentions("next page")) && h.isURL())
	})
	if header == "" {
		return nil
	}
	return &ir.Paging{Kind: ir.ByNextURL, Header: header}
}

func (s *operation) byLink() *ir.Paging {
	declared := s.header(func(h field) bool { return h.key == "link" }) != ""
	if declared && (len(s.items) == 0 && !s.undescribed || s.size().found() || s.takesPosition()) {
		return &ir.Paging{Kind: ir.ByLink}
	}
	return nil
}

// byLinkElsewhere trusts a document that declares the header on some of its lists and forgets it on others.
func (s *operation) byLinkElsewhere() *ir.Paging {
	if s.linked() && (s.takesPosition() || s.inputs.find(ir.Any, "perpage").found()) {
		return &ir.Paging{Kind: ir.ByLink, Linked: true}
	}
	return nil
}

func (s *operation) linked() bool { return s.headers.LinkElsewhere && s.b.Method == http.MethodGet }

func (s *operation) takesPosition() bool {
	return s.inputs.find(ir.Any, ir.NumberNames+" "+offsetNames+" "+cursorNames+" "+lastIDNames).found()
}

// The names of inputs that count, as keyOf spells them, the most telling first.
const (
	offsetNames = "offset skip pageoffset"
	// looseOffsetNames are an offset only where something else says so.
	looseOffsetNames = "startat startindex start from firstresult first"
	sizeNames        = "limit perpage pagesize pagelimit maxresults itemsperpage resultsperpage maxitems maxrecords count size top take max rows"
	searchWords      = "search query filter list find paginate lookup scan"
)

// number returns an input that takes a whole number, though it may be typed as a string, or not at all.
func (s *operation) number(keys string) field {
	if in := s.inputs.find(ir.Integer, keys); in.found() {
		return in
	}
	in := s.inputs.find(ir.Any, keys)
	if !in.found() || !in.is(ir.String) && in.schema.Kind != ir.Any || in.isOpaque() || len(in.schema.Enum) > 0 || strings.HasPrefix(in.schema.Format, "date") {
		return field{}
	}
	return in
}

func (s *operation) size() field { return s.number(sizeNames) }

// byPage takes any page number of a list, since a walk can find out the first.
func (s *operation) byPage() *ir.Paging {
	in := s.number(ir.NumberNames)
	if !in.found() || !s.isEnvelope() {
		return nil
	}
	total, pages := s.totals()
	if confirmed := total != nil || pages != nil || s.size().found(); !confirmed && (s.undescribed || !in.is(ir.Integer)) {
		return nil
	}
	start, known := in.start()
	return &ir.Paging{Kind: ir.ByPage, Input: in.path, Start: start, StartUnknown: !known, Linked: s.linked()}
}

func (s *operation) byOffset() *ir.Paging {
	in := s.number(offsetNames + " " + looseOffsetNames)
	if !in.found() || !s.isEnvelope() || in.mentions("page number", "pages to", "page offset", "page index", "which page") && !s.echoes(in) && !in.mentions("item") {
		return nil
	}
	total, _ := s.totals()
	start, known := in.start()
	described := in.mentions("skip", "offset", "pagina", "first item", "first result")
	var confirmed bool
	if among(in.key, offsetNames) {
		confirmed = s.size().found() || total != nil || in.mentions("skip", "pagina") // it may be a time zone's
	} else {
		isRange := s.inputs.find(ir.Any, "end stop endat to last").found() && !described // most often of times
		counts := known || in.minimum() == "0" || s.echoes(in) || described && in.is(ir.Integer)
		confirmed = counts && !isRange && (s.size().found() || total != nil)
	}
	if !confirmed {
		return nil
	}
	return &ir.Paging{Kind: ir.ByOffset, Input: in.path, Start: start, Linked: s.linked()}
}

// echoes reports whether the result repeats an input, as a page does its position.
func (s *operation) echoes(in field) bool {
	return in.found() && s.outputs.find(ir.Integer, in.key).found()
}

// totals returns where the result counts its items and its pages.
func (s *operation) totals() (items, pages ir.Path) {
	total, pageCount := s.outputs.find(ir.Integer, ir.TotalNames), s.outputs.find(ir.Integer, ir.PagesNames)
	if count := s.outputs.find(ir.Any, "count"); !total.found() && count.found() && s.countsAll(count) {
		total = count
	}
	if total.mentions("number of pages", "total pages", "page count") && !total.mentions("item", "result", "record") {
		return nil, total.path
	}
	return total.path, pageCount.path
}

// countsAll tells a count of all items from that of the page's.
func (s *operation) countsAll(count field) bool {
	beside := s.outputs.find(ir.String, "previous").found() || s.outputs.find(ir.Integer, ir.PagesNames).found()
	return count.parent == "" && (beside || count.mentions("total", "within the range"))
}

// isEnvelope tells a page from a thing that has a list, which a count of pages might never exhaust.
func (s *operation) isEnvelope() bool {
	total, pages := s.totals()
	return total != nil || pages != nil || !s.outputs.find(ir.Any, "id name").found()
}

// searches reports whether a POST looks things up: it is named so, or answers with the position that it was given.
func (s *operation) searches() bool {
	named := slices.ContainsFunc(words.Split(s.b.OperationID+" "+s.b.Path[strings.LastIndexByte(s.b.Path, '/')+1:]), func(word string) bool {
		return among(word, searchWords)
	})
	changes := slices.ContainsFunc(words.Split(s.b.OperationID+" "+s.b.Path), func(word string) bool {
		return among(word, "create add delete remove update set")
	})
	return named && !changes || s.echoes(s.number(offsetNames+" "+looseOffsetNames+" "+ir.NumberNames))
}

// mayBePartial reports whether an input or an output shows that a response may not hold all the items.
func (s *operation) mayBePartial() bool {
	if s.b.Result != nil && s.b.Result.Encoding != ir.JSON {
		return false
	}
	total, pages := s.totals()
	isPage := !s.undescribed && !s.outputs.find(ir.Any, "id").found()
	flagged := isPage && s.outputs.find(ir.Boolean, ir.MoreNames+" "+ir.LastNames).found()
	limited := s.size().found() || s.takesPosition()
	reads := s.b.Method != http.MethodPost || s.searches()
	return flagged || reads && (limited || isPage && (total != nil || pages != nil))
}

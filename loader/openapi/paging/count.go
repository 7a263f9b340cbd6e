package paging

import (
	"net/http"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/ir/words"
)

// The names of inputs that count, as keyOf spells them, the most telling first.
const (
	offsetNames = "offset skip pageoffset"
	// looseOffsetNames are an offset only where something else says so.
	looseOffsetNames = "startat startindex start from firstresult first"
	sizeNames        = "limit perpage pagesize pagelimit maxresults itemsperpage resultsperpage maxitems maxrecords count size top take max rows"
	searchWords      = "search query filter list find paginate lookup scan"
)

// number returns an input that takes a whole number, though it may be typed as a string, or not at all.
func (s *shape) number(keys string) field {
	if in := s.inputs.find(ir.Integer, keys); in.found() {
		return in
	}
	in := s.inputs.find(ir.Any, keys)
	if !in.found() || !in.is(ir.String) && in.schema.Kind != ir.Any || in.isOpaque() || len(in.schema.Enum) > 0 || strings.HasPrefix(in.schema.Format, "date") {
		return field{}
	}
	return in
}

func (s *shape) size() field { return s.number(sizeNames) }

// byPage takes any page number of a list, since a walk can find out the first.
func (s *shape) byPage() *ir.Paging {
	in := s.number(ir.NumberNames)
	if !in.found() || !s.isEnvelope() {
		return nil
	}
	total, pages := s.totals()
	if vouched := total != nil || pages != nil || s.size().found(); !vouched && (s.undescribed || !in.is(ir.Integer)) {
		return nil
	}
	start, known := in.start()
	return &ir.Paging{Kind: ir.ByPage, Input: in.path, Start: start, StartUnknown: !known, Linked: s.linked()}
}

func (s *shape) byOffset() *ir.Paging {
	in := s.number(offsetNames + " " + looseOffsetNames)
	if !in.found() || !s.isEnvelope() || in.mentions("page number", "pages to", "page offset", "page index", "which page") && !s.echoes(in) && !in.mentions("item") {
		return nil
	}
	total, _ := s.totals()
	start, known := in.start()
	described := in.mentions("skip", "offset", "pagina", "first item", "first result")
	var vouched bool
	if among(in.key, offsetNames) {
		vouched = s.size().found() || total != nil || in.mentions("skip", "pagina") // it may be a time zone's
	} else {
		isRange := s.inputs.find(ir.Any, "end stop endat to last").found() && !described // most often of times
		counts := known || in.minimum() == "0" || s.echoes(in) || described && in.is(ir.Integer)
		vouched = counts && !isRange && (s.size().found() || total != nil)
	}
	if !vouched {
		return nil
	}
	return &ir.Paging{Kind: ir.ByOffset, Input: in.path, Start: start, Linked: s.linked()}
}

// echoes reports whether the result repeats an input, as a page does its position.
func (s *shape) echoes(in field) bool {
	return in.found() && s.outputs.find(ir.Integer, in.key).found()
}

// totals returns where the result counts its items and its pages.
func (s *shape) totals() (items, pages ir.Path) {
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
func (s *shape) countsAll(count field) bool {
	beside := s.outputs.find(ir.String, "previous").found() || s.outputs.find(ir.Integer, ir.PagesNames).found()
	return count.holder == "" && (beside || count.mentions("total", "within the range"))
}

// isEnvelope tells a page from a thing that has a list, which a count of pages might never exhaust.
func (s *shape) isEnvelope() bool {
	total, pages := s.totals()
	return total != nil || pages != nil || !s.outputs.find(ir.Any, "id name").found()
}

// searches reports whether a POST looks things up: it is named so, or answers with the position that it was given.
func (s *shape) searches() bool {
	named := slices.ContainsFunc(words.Split(s.b.OperationID+" "+s.b.Path[strings.LastIndexByte(s.b.Path, '/')+1:]), func(word string) bool {
		return among(word, searchWords)
	})
	changes := slices.ContainsFunc(words.Split(s.b.OperationID+" "+s.b.Path), func(word string) bool {
		return among(word, "create add delete remove update set")
	})
	return named && !changes || s.echoes(s.number(offsetNames+" "+looseOffsetNames+" "+ir.NumberNames))
}

// mayBePartial reports whether an input or an output shows that a response may not hold all the items.
func (s *shape) mayBePartial() bool {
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

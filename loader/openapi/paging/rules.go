package paging

import (
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// The names that the rules know, as keyOf spells them, the most telling first.
const (
	cursorNames = "pagetoken nextpagetoken nexttoken cursor nextcursor startcursor pagecursor " +
		"continuationtoken continuation continue paginationtoken marker nextmarker"
	// looseCursorNames are a cursor only with a result that plainly has one.
	looseCursorNames = "after pageafter page offset start from token next position"
	nextCursorNames  = "nextpagetoken nextcursor nexttoken nextpagecursor endcursor nextmarker nextcontinuationtoken"
	nextURLNames     = "nextlink odatanextlink nexturl nextpageurl nextpageuri nextpagelink nexturi nexthref"
	lastIDNames      = "startingafter afterid startafter after"
	pageNames        = "page pagenumber pagenum pageno pageindex"
	offsetNames      = "offset skip pageoffset"
	sizeNames        = "limit perpage pagesize pagelimit maxresults count size top take max rows"
	moreNames        = "hasmore hasnextpage hasnext hasmoreresults hasmoreitems istruncated"
	totalNames       = "totalcount totalresults totalitems totalelements totalrecords totalentries total"
	pagesNames       = "totalpages numpages pagecount"
)

// byCursor pairs an input with the string in the result that is to be sent back in it.
func (s *shape) byCursor() *ir.Paging {
	for key := range strings.FieldsSeq(cursorNames + " " + looseCursorNames) {
		in := s.inputs.find(ir.String, key)
		if !in.found() {
			continue
		}
		if next := s.cursorFor(in); next.found() && !next.isURL() {
			return &ir.Paging{Kind: ir.ByCursor, Input: in.path, Next: next.path}
		}
		if next := quotedCursor(in.description); next != nil && among(key, cursorNames) {
			return &ir.Paging{Kind: ir.ByCursor, Input: in.path, Next: next}
		}
	}
	return nil
}

// quotedCursor finds a cursor that the result's schema leaves out in its input's
// description, where that quotes both its name and the object that holds it.
func quotedCursor(description string) ir.Path {
	var holder, name string
	for i, quoted := range strings.Split(description, "`") {
		for word := range strings.SplitSeq(quoted, ".") {
			switch key := keyOf(word); {
			case i%2 == 0:
			case among(key, nextCursorNames):
				name = word
			case containsAny(key, "meta", "paging", "pagination", "pageinfo") && !among(key, cursorNames):
				holder = word
			}
		}
	}
	if holder == "" || name == "" {
		return nil
	}
	return ir.Path{holder, name}
}

func (s *shape) cursorFor(in field) field {
	if next := s.outputs.find(ir.String, "next"+in.key); next.found() {
		return next
	}
	same := s.outputs.find(ir.String, in.key)
	if among(in.key, cursorNames) {
		if next := s.outputs.find(ir.String, nextCursorNames); next.found() && (!same.found() || !strings.HasPrefix(in.key, "next")) {
			return next
		}
		if next := s.outputs.find(ir.String, "next"); next.found() {
			if containsAny(next.holder, "cursor") || next.mentions("cursor", "token") {
				return next
			}
			return field{} // so the namesake is the current page's
		}
		return same
	}
	if strings.HasSuffix(in.key, "after") {
		if same.found() && same.holder != "" {
			return same
		}
		return s.outputs.find(ir.String, "endcursor nextcursor")
	}
	return field{}
}

func (f field) isURL() bool {
	return among(f.schema.Format, "uri url uri-reference") || containsAny(f.holder, "link") ||
		f.mentions("url", "link to", " uri") && !f.mentions("token", "cursor", "parameter")
}

func (s *shape) byLastID() *ir.Paging {
	in := s.inputs.find(ir.String, lastIDNames)
	if !in.found() || !s.outputs.find(ir.Boolean, moreNames).found() || in.schema.Format == "date-time" {
		return nil
	}
	item := s.g.ItemOf(s.g.SchemaAt(s.b.Result.Schema, s.items))
	described := s.g.Resolve(item).Union != nil || len(s.g.Resolve(item).Properties) > 0
	if !described || s.g.SchemaAt(item, ir.Path{"id"}) == nil {
		return nil
	}
	return &ir.Paging{Kind: ir.ByLastID, Input: in.path}
}

func (s *shape) byNextURL() *ir.Paging {
	if next := s.outputs.find(ir.String, nextURLNames); next.found() {
		return &ir.Paging{Kind: ir.ByNextURL, Next: next.path}
	}
	// The rest of a page as Django REST framework writes it vouches for a bare "next".
	vouched := s.outputs.find(ir.String, "previous").found() && s.items.String() == "results" &&
		(s.outputs.find(ir.Integer, "count").found() || s.inputs.find(ir.String, "cursor").found())
	for _, f := range s.outputs {
		bare := among(f.key, "next nextpage") && (f.isURL() || vouched && f.holder == "")
		if f.is(ir.String) && (bare || f.holder == "next" && among(f.key, "href url link")) {
			return &ir.Paging{Kind: ir.ByNextURL, Next: f.path}
		}
	}
	return nil
}

// byLink also trusts a document that declares the header on some of its lists and forgets it on others.
func (s *shape) byLink() *ir.Paging {
	takesPosition := s.inputs.find(ir.Any, pageNames+" "+offsetNames+" "+cursorNames+" after perpage").found()
	takesSize := s.inputs.find(ir.Any, sizeNames).found()
	if s.links.Here && (len(s.items) == 0 || takesSize) || takesPosition && (s.links.Here || s.links.Elsewhere) {
		return &ir.Paging{Kind: ir.ByLink}
	}
	return nil
}

// byPage needs to be told the first number: to take 1 for 0 would skip a page.
func (s *shape) byPage() *ir.Paging {
	in := s.inputs.find(ir.Integer, pageNames)
	if !in.found() {
		return nil
	}
	p := &ir.Paging{Kind: ir.ByPage, Input: in.path, Pages: s.outputs.find(ir.Integer, pagesNames).path, Total: s.total()}
	start, known := in.start()
	if p.Start = start; !known || !s.isEnvelope() || p.Pages == nil && p.Total == nil && len(s.items) > 0 && !s.takesSize() {
		return nil
	}
	return p
}

func (s *shape) byOffset() *ir.Paging {
	in := s.inputs.find(ir.Integer, offsetNames+" startindex startat start")
	if !in.found() || !s.takesSize() || !s.isEnvelope() || in.mentions("page number", "pages to", "page offset", "page index", "which page") {
		return nil
	}
	start, known := in.start()
	isRange := s.inputs.find(ir.Any, "end stop endat").found() // most often of times
	if !among(in.key, offsetNames) && (!known || isRange) {
		return nil
	}
	return &ir.Paging{Kind: ir.ByOffset, Input: in.path, Start: start, Total: s.total()}
}

func (s *shape) takesSize() bool { return s.inputs.find(ir.Integer, sizeNames).found() }

func (s *shape) total() ir.Path { return s.outputs.find(ir.Integer, totalNames).path }

// isEnvelope tells a page from a thing that has a list, which a count of pages might never exhaust.
func (s *shape) isEnvelope() bool {
	return s.total() != nil || !s.outputs.find(ir.Any, "id name").found()
}

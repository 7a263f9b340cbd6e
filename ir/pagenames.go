package ir

import (
	"slices"
	"strings"
)

// The names under which APIs describe their pages: in lower case, without
// punctuation, the most telling first. The loader looks for them in schemas. The
// call table carries them too, so that a runtime finds what a source leaves out.
const (
	// ItemNames are lists of a page's items, or objects that wrap one.
	ItemNames = "items data results value values records entries elements content result response embedded"
	// AsideNames are lists that come with a page and are not its items.
	AsideNames = "errors warnings links included includes facets sort failures responsemetadata"
	// HolderNames are parts of the names of objects that are about the page.
	HolderNames = "meta pag cursor link next"
	// NextNames hold the next page's cursor or URL. A member of an object named
	// "next" or "next_page" counts as "next" followed by its own name.
	NextNames = "nextpagetoken nextcursor nexttoken nextpagecursor endcursor nextmarker nextcontinuationtoken " +
		"nextoffset nextafter nextpageoffset nextlink odatanextlink nexturl nextpageurl nextpageuri nextpagelink " +
		"nexturi nexthref nextrecordsurl nextpage next continuationtoken continuation lastevaluatedkey"
	// MoreNames are booleans that are false on the last page, and LastNames are true on it.
	MoreNames = "hasmore hasnextpage hasnext hasmoreresults hasmoreitems istruncated more"
	LastNames = "islast islastpage lastpage last"
	// TotalNames count all items, and PagesNames all pages.
	TotalNames = "totalcount totalresults totalitems totalelements totalrecords totalrecordcount totalentries totalobjects odatacount total"
	PagesNames = "totalpages numpages pagecount pages lastpage"
	// NumberNames hold the number of a page.
	NumberNames = "page pagenumber pagenum pageno pageindex currentpage"

	idNames = "id uuid gid"
	// usualSizes are what servers commonly limit a page to, whatever was asked for.
	usualSizes = "10,15,20,25,30,50,60,100,200,250,500,1000,2000,5000,10000"
)

// IsPageHeader reports whether a runtime reads a response header with this name as a sign of other pages.
func IsPageHeader(name string) bool {
	key := strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(name), "x-"), "-", "")
	names := strings.Fields(strings.Join([]string{NextNames, MoreNames, LastNames, TotalNames, PagesNames, NumberNames}, " "))
	return slices.Contains(names, key) || slices.Contains(names, strings.TrimPrefix(key, "pagination"))
}

func (w *tableWriter) pageNames() {
	w.key("pageNames").open('{')
	w.text("items", ItemNames)
	w.text("aside", AsideNames)
	w.text("holders", HolderNames)
	w.text("next", NextNames)
	w.text("more", MoreNames)
	w.text("last", LastNames)
	w.text("total", TotalNames)
	w.text("pages", PagesNames)
	w.text("number", NumberNames)
	w.text("id", idNames)
	w.literal("sizes", "["+usualSizes+"]")
	w.close('}')
}

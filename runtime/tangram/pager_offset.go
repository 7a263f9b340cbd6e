package tangram

// PagerOffset pages by the number of items so far.
var PagerOffset = newPart("pager/offset", offsetPager{})

type offsetPager struct{}

// next goes on until a page is empty, since servers cap the size that was asked for and miscount their totals.
func (offsetPager) next(w *walk, pg *page) (any, bool) {
	if len(pg.items) == 0 {
		return nil, w.nextPageHint(pg) == ""
	}
	w.position += int64(len(pg.items))
	return numberOf(w.position), true
}

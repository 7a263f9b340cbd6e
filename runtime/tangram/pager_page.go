package tangram

// PagerPage pages by number.
var PagerPage = newPart("pager/page", numberPager{})

type numberPager struct{}

// next goes on until a page is empty, since servers cap the size that was asked for and miscount their totals.
func (numberPager) next(w *walk, pg *page) (any, bool) {
	if w.position == 0 {
		w.first = pg
	} else if len(pg.items) == 0 && w.nextPageHint(pg) == "" {
		return nil, true
	}
	w.position++
	return numberOf(w.position), true
}

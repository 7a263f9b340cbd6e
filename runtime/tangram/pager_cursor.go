package tangram

// PagerCursor pages by a cursor that each response gives.
var PagerCursor = newPart("pager/cursor", cursorPager{})

type cursorPager struct{}

func (cursorPager) next(_ *walk, pg *page) (any, bool) { return pg.cursor, pg.cursor != nil }

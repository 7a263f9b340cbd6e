package tangram

// PagerLastID pages by the id of each page's last item, or of its first in a walk backward.
var PagerLastID = newPart("pager/lastid", lastIDPager{})

type lastIDPager struct{}

func (lastIDPager) next(w *walk, pg *page) (any, bool) {
	if len(pg.items) == 0 {
		return nil, true
	}
	item, path := pg.items[len(pg.items)-1], w.Next
	if w.backward {
		item = pg.items[0]
	}
	if len(path) == 0 {
		path = []string{"id"}
	}
	id := parseAt(item, path)
	return id, id != hiddenMarker // a gateway that hides it sends a link
}

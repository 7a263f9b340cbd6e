package tangram

import "strings"

// HideResponse hides the fields of the call's scopes in a successful response that is passed on unread.
// If it refuses one, it closes its body. [HostCall.Read] needs none of this.
func (h *HostCall) HideResponse(resp *Response) error {
	body, err := hideDownload(h.c, resp, resp.Body)
	if err == nil {
		resp.Body = body
	}
	return err
}

// HidesFields reports whether a scope of the call hides any field.
func (h *HostCall) HidesFields() bool { return hiderOf(h.c.operation) != nil }

// HideFields returns JSON text with "[hidden]" for the given fields, as [Policy.Hide] names them.
func HideFields(text []byte, fields []string) []byte { return newHider(fields).inJSON(text) }

// positionPrefix starts what stands for the link to a page whose cursor or id the caller may not see.
const positionPrefix = "position:"

// hiddenPosition returns the cursor or id of the page after pg if that is a hidden field, or else nil.
func hiddenPosition(c *call, w *walk, pg *page) any {
	h := hiderOf(c.operation)
	if h == nil || pg.last || w.Kind != "cursor" && w.Kind != "lastId" {
		return nil
	}
	pager, err := pagerOf(c.operation, w.Kind)
	if err != nil {
		return nil
	}
	hidden, _ := w.readPage(pg.resp, h.inJSON(pg.body)) // the caller reports what is no page
	position, _ := pager.next(w, pg)
	if shown, _ := pager.next(w, hidden); !isCursor(position) || sameValue(position, shown) {
		return nil
	}
	return position
}

// aim makes the call fetch a link, if there is one. A position goes into its input, which is then checked again.
func (h *HostCall) aim(link string) error {
	text, isPosition := strings.CutPrefix(link, positionPrefix)
	if !isPosition {
		h.c.link, h.c.renderLink = link, renderLink
		return nil
	}
	h.c.input = newWalk(h.c).nextCall(h.c, parseAt([]byte(text), nil)).input
	if err := prepare(h.c); err != nil || h.c.withBreach(Allowed) != Denied {
		return err
	}
	return h.c.breach
}

package tangram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A pager is one kind of paging. The [walk] around it finds loops and proves the end.
type pager interface {
	// next returns the value that the paging input takes for the page after pg, or nil if there
	// is none. With false it leaves the matter to any link that the page has.
	next(w *walk, pg *page) (value any, ok bool)
}

func pagerOf(op operation, kind string) (pager, error) {
	if kind == "link" || kind == "nextUrl" || kind == "unknown" { // any API may send links
		return linkPager{}, nil
	}
	return partOf[pager](op, "pager/"+strings.ToLower(kind))
}

// maxEmptyPages is how many pages in a row may lead on without an item.
const maxEmptyPages = 1000

const declarePaging = "; declare how it is paged with x-tangram-pagination, in the document or an overlay"

// A lead is how a walk has come to a page, where that is not by counting.
type lead int

const (
	byCursor lead = iota + 1
	byLink
)

// A walk is the state of a walk through pages. It ends a walk only where nothing shows more items.
type walk struct {
	pagingSpec
	pager pager
	names *pageNames
	size  int64 // what a page was asked to hold, or 0

	position int64 // the offset or the number of the current page
	index    int64 // the pages up to and with the current one
	count    int64 // their items
	midway   bool  // the caller chose where to begin, so index and count are not the server's
	backward bool
	led      lead
	largest  int64 // of the pages before the current one

	// likelyEnd is set while the next request only confirms the end. Totals are often wrong.
	likelyEnd bool
	first     *page // page 0, or one without a number, until page 1 shows whether they are the same
	skip      int   // items that were yielded with that page and come again

	before [][]byte // the items of the page before
	total  int64    // its total

	seen       map[fingerprint]bool
	previous   fingerprint
	emptyPages int
	emptySince time.Time
}

// walkPages asks the policy once. Each page then has its own deadline, retries and audit event.
func walkPages(ctx context.Context, c *call, s *sink) error {
	w := newWalk(c)
	pager, err := pagerOf(c.operation, w.Kind)
	if err != nil {
		return err
	}
	w.pager = pager
	if err := protectPaging(c.operation, w.Input, w.Back); err != nil {
		return err
	}
	if w.Kind == "page" && !w.StartUnknown && c.entry.inputAt(c.input, w.Input) == nil { // without it, some servers answer with everything
		c.input = withPosition(c.operation, c.input, w.Input, numberOf(w.Start))
	}
	var items [][]byte
	for c != nil {
		current, next, err := w.step(ctx, c)
		s.call, s.resp = c, cmp.Or(current.resp, s.resp)
		waits := len(items) == 0 || len(current.items) == 0
		c, items = next, append(items, current.items...)
		if c != nil && w.likelyEnd && waits { // to know whether these items are the last
			continue
		}
		for i, item := range items {
			s.exhausted = c == nil && err == nil && i == len(items)-1
			if err := s.put(item); err != nil || s.stopped {
				return err
			}
		}
		if err != nil {
			return err
		}
		items = nil
	}
	return nil
}

// noteMore says on the result of a call for one page whether there are other items.
func noteMore(c *call, result *Result) {
	if c.entry.Paging == nil && c.entry.Method != http.MethodGet {
		return
	}
	w := newWalk(c)
	pg, err := w.readPage(&Response{Header: result.Header}, bytes.TrimSpace(result.Body))
	if err != nil { // it may be no list at all
		result.More = nextLink(result.Header.Values("Link")) != "" || c.entry.Paging != nil && (pg.more || pg.cursor != nil)
		return
	}
	w.add(pg)
	n := int64(len(pg.items))
	// Some servers give the page's own length as the total.
	doubtful := w.counts() && !pg.last && !pg.closed && pg.total == n && n > 0 && (n == w.size || w.size == 0 && w.isUsualSize(n))
	result.More = doubtful || w.moreItemsHint(pg) != ""
	if result.More && pg.total > w.count {
		result.Total = pg.total
	}
}

func newWalk(c *call) *walk {
	w := &walk{pagingSpec: pagingSpec{Kind: "link"}, names: &c.table.api.PageNames, seen: map[fingerprint]bool{}}
	if c.entry.Paging != nil {
		w.pagingSpec = *c.entry.Paging
	}
	size, _ := wholeNumber(c.entry.inputAt(c.input, w.Size))
	w.size, w.position = cmp.Or(max(size, 0), w.DefaultSize), w.Start
	w.midway = slices.ContainsFunc(w.Positions, func(path []string) bool { return isCursor(c.entry.inputAt(c.input, path)) })
	first := c.entry.inputAt(c.input, w.Input)
	switch {
	case first == nil:
		w.backward = w.Kind == "lastId" && c.entry.inputAt(c.input, w.Back) != nil
	case w.counts():
		w.position, _ = wholeNumber(first)
		if w.StartUnknown {
			w.Start = min(w.position, 1)
		}
	default:
		w.midway, w.seen[fingerprintOf("next", plainText(first))] = true, true
	}
	return w
}

// inputAt returns the value at a path in the input, or nil.
func (e *entry) inputAt(input *object, path []string) any {
	if len(path) == 0 {
		return nil
	}
	return valueAt(input, e.inputPath(input, path))
}

func (w *walk) counts() bool { return w.Kind == "offset" || w.Kind == "page" }

// declaresNext reports whether the source says where a response leads on, so that its absence is an end.
func (w *walk) declaresNext() bool {
	return w.Kind == "link" && !w.Linked || w.Kind != "lastId" && (len(w.Next) > 0 || w.Header != "")
}

func (w *walk) inputName() string {
	if len(w.Input) == 0 {
		return ""
	}
	return plainName(w.Input[len(w.Input)-1])
}

func (w *walk) isUsualSize(n int64) bool { return slices.Contains(w.names.Sizes, int(n)) }

// isFull reports whether a page of n items may have been cut short by its size.
func (w *walk) isFull(n int64) bool {
	return n > 0 && (n == w.size || n == w.largest || w.isUsualSize(n))
}

// step fetches a page, and returns its new items and the call for the next, if there is one.
// A page that only fails a check has its items beside the error.
func (w *walk) step(ctx context.Context, c *call) (current *page, next *call, err error) {
	current, repeated := new(page), false
	err = run(ctx, c, func(resp *Response) error {
		pg, checkErr := w.read(c, resp)
		if pg == nil {
			return checkErr
		}
		repeated, err = w.repeats(c, pg)
		if err != nil || repeated {
			return err
		}
		current = pg
		return checkErr
	})
	if err == nil && repeated || w.likelyEnd && isPastTheEnd(err) {
		return current, nil, nil
	}
	if err == nil {
		w.add(current)
		next, err = w.advance(c, current)
	}
	fresh, dropped := *current, min(w.skip, len(current.items))
	fresh.items, w.skip = fresh.shown[dropped:], w.skip-dropped
	return &fresh, next, err
}

// isPastTheEnd reports whether err is how a server, a schema or a recording refuses a page that does not exist.
func isPastTheEnd(err error) bool {
	var api *APIError
	if errors.As(err, &api) {
		return slices.Contains([]int{400, 404, 416, 422}, api.Status)
	}
	return CodeOf(err) == CodeInvalidInput || CodeOf(err) == CodeInvalidArguments
}

func (w *walk) read(c *call, resp *Response) (*page, error) {
	result, err := readPage(c, resp)
	if err != nil {
		return nil, err
	}
	checkErr := checkResult(c, resp, result.Kind, result.Body)
	body := bytes.TrimSpace(result.Body)
	if len(body) > 0 && result.Kind != KindJSON && !json.Valid(body) {
		return nil, decodeError(c, resp, body, "is not JSON"+quoteBody(c, resp, body))
	}
	pg, err := w.readPage(resp, bytes.TrimSpace(resp.unhidden(body)))
	if err != nil {
		return nil, decodeError(c, resp, body, err.Error()+quoteBody(c, resp, body))
	}
	pg.shown, err = w.shownItems(c, pg, body)
	if err != nil {
		return nil, err
	}
	return pg, checkErr
}

// repeats reports whether a page is the last one again, as servers answer past the end. Any other repeat is an error.
func (w *walk) repeats(c *call, pg *page) (bool, error) {
	keys, byID := w.identities(pg)
	if w.first != nil && w.isSamePage(w.first, pg, keys) { // so pages count from 1
		w.Start, w.skip, w.count, w.largest = 1, len(w.first.items), 0, 0
		delete(w.seen, w.previous)
	}
	w.first = nil
	if len(keys) == 0 || !byID && !w.counts() {
		return false, nil
	}
	mark := fingerprintOf("page", keys...)
	switch {
	case !w.seen[mark]:
		w.seen[mark], w.previous = true, mark
		if w.Kind == "offset" && byID {
			w.skipOverlap(pg)
		}
		return false, nil
	case w.likelyEnd && mark == w.previous:
		return true, nil
	}
	return true, decodeError(c, pg.resp, pg.body, "repeats an earlier page, so paging would never end"+declarePaging)
}

// skipOverlap skips the items that the page before had too, as when offsets count from 1 or the server filters its pages.
func (w *walk) skipOverlap(pg *page) {
	for _, item := range pg.items {
		if !slices.ContainsFunc(w.before, func(earlier []byte) bool { return bytes.Equal(earlier, item) }) {
			break
		}
		w.skip++
	}
	w.before = pg.items
}

// isSamePage goes by the pages' own numbers, or else by whether most items of the second are in the first.
func (w *walk) isSamePage(first, second *page, keys []string) bool {
	if first.number >= 0 && first.number == second.number {
		return true
	}
	earlier, _ := w.identities(first)
	known := make(map[string]bool, len(earlier))
	for _, key := range earlier {
		known[key] = true
	}
	shared := len(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !known[key] }))
	return 2*shared > len(keys)
}

// add counts a page. Where the caller began at a later number, the items before it are estimated.
func (w *walk) add(pg *page) {
	n, isFirst := int64(len(pg.items)), w.index == 0
	if n == 0 && pg.total < 0 && !isFirst { // it may be no page at all
		pg.total = w.total
	}
	w.total = pg.total
	w.index++
	switch {
	case w.led != 0 || !w.counts():
	case w.Kind == "offset":
		if isFirst && w.position == 0 && pg.number == 1 { // the server counts items from 1
			w.Start, w.position = 1, 1
		}
		w.count = w.position - w.Start
	case isFirst && w.position > w.Start:
		each := w.size
		if w.isFull(n) {
			each = n
		}
		w.index, w.count, w.midway = w.position-w.Start+1, (w.position-w.Start)*each, w.midway || each == 0
	default:
		w.index = w.position - w.Start + 1
	}
	w.count += n
}

// nextPageHint says what in a page, other than its total and its size, shows that another follows, or returns "".
func (w *walk) nextPageHint(pg *page) string {
	switch complete := len(pg.items) == 0 && w.counts() && pg.total == w.count; {
	case pg.more:
		return "says that there is another page"
	case (pg.cursor != nil || pg.link != "") && !complete:
		return "has a cursor or a link to another page"
	case !w.midway && pg.pages > w.index && pg.total != w.count && w.count > 0:
		return fmt.Sprintf("is page %d of %d", w.index, pg.pages)
	}
	return ""
}

// moreItemsHint says what shows that there are items after a page's, or returns "".
func (w *walk) moreItemsHint(pg *page) string {
	hint, n := w.nextPageHint(pg), int64(len(pg.items))
	switch {
	case pg.last:
		return ""
	case hint != "":
		return hint
	case !w.midway && pg.total > w.count:
		return fmt.Sprintf("ends after %d of %d items", w.count, pg.total)
	case w.showsEnd(pg) || w.declaresNext() || w.led != 0 || w.Declared && w.Kind == "unknown":
		return ""
	case w.isFull(n):
		return fmt.Sprintf("has %d items, which may be a full page", n)
	}
	return ""
}

func (w *walk) showsEnd(pg *page) bool {
	return pg.closed || !w.midway && (pg.total == w.count || pg.pages == w.index)
}

// advance returns the call for the next page, or nil.
func (w *walk) advance(c *call, pg *page) (*call, error) {
	if pg.last {
		return nil, nil
	}
	hint, n := w.moreItemsHint(pg), int64(len(pg.items))
	value, how := w.nextValue(c.entry, pg)
	w.likelyEnd = how == 0 && hint == "" && (n == 0 || w.showsEnd(pg) || max(w.size, w.largest) > 0 && !w.isFull(n))
	w.largest = max(w.largest, n)
	switch mark := fingerprintOf("next", plainText(value)); {
	case value == nil && hint == "":
		return nil, nil
	case value == nil:
		return nil, decodeError(c, pg.resp, pg.body, hint+", and nothing says how to get the rest"+declarePaging)
	case w.seen[mark] && w.Echoes && n == 0 && !pg.more:
		return nil, nil
	case w.seen[mark]:
		return nil, decodeError(c, pg.resp, pg.body, "leads back to an earlier page, so paging would never end")
	default:
		w.seen[mark], w.led = true, how
	}
	if err := w.checkProgress(c, pg); err != nil {
		return nil, err
	}
	return w.nextCall(c, value), nil
}

// checkProgress bounds a run of empty pages, by their number and by the time that one call may take.
func (w *walk) checkProgress(c *call, pg *page) error {
	if len(pg.items) > 0 {
		w.emptyPages = 0
		return nil
	}
	w.emptyPages++
	if w.emptyPages == 1 {
		w.emptySince = time.Now()
	}
	if w.emptyPages >= maxEmptyPages {
		return decodeError(c, pg.resp, pg.body, fmt.Sprintf("is the last of %d empty pages in a row, so paging may never end", maxEmptyPages))
	}
	if c.limits.Timeout > 0 && time.Since(w.emptySince) > c.limits.Timeout {
		return transportError(c, fmt.Errorf("%d pages in a row were empty: %w", w.emptyPages, context.DeadlineExceeded))
	}
	return nil
}

func numberOf(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// nextValue returns the cursor, link, id or number of the next page, or nil.
func (w *walk) nextValue(e *entry, pg *page) (value any, how lead) {
	// A link is fetched with a GET, so only a Link header or a declared one can stand for another method.
	follows := pg.link != "" && (e.Method == http.MethodGet || w.Kind == "nextUrl" || pg.link == nextLink(pg.resp.Header.Values("Link")))
	if w.led != byLink && (!w.Linked || !follows) {
		if value, ok := w.pager.next(w, pg); ok && w.counts() {
			return value, 0
		} else if ok {
			return value, byCursor
		}
	}
	if follows {
		return pg.link, byLink
	}
	return nil, 0
}

func (w *walk) nextCall(c *call, value any) *call {
	next := &call{operation: c.operation, input: c.input, decision: c.decision, url: c.url, brokenRules: c.brokenRules}
	if c.key != "" { // with the last page's key, the server would answer with the last page
		next.key = newKey()
	}
	switch {
	case w.led == byLink:
		next.link, next.renderLink = plainText(value), renderLink
	case w.backward:
		next.input = withPosition(c.operation, c.input, w.Back, value)
	default:
		next.input = withPosition(c.operation, c.input, w.Input, value)
		if w.Kind == "cursor" && c.entry.inputAt(c.input, w.Back) != nil { // the two cursors exclude each other
			next.input = withoutValueAt(next.input, c.entry.inputPath(c.input, w.Back)).(*object)
		}
	}
	return next
}

// withPosition returns input with a cursor or a number at path. It turns a number into
// a string or back, where a response and the input's schema disagree.
func withPosition(op operation, input *object, path []string, value any) *object {
	var other any = plainText(value)
	if n, ok := wholeNumber(value); ok && typeOf(value) == typeString {
		other = numberOf(n)
	}
	asGiven, converted := op.entry.withInputAt(input, path, value), op.entry.withInputAt(input, path, other)
	if countFailures(op, asGiven) > countFailures(op, converted) {
		return converted
	}
	return asGiven
}

func countFailures(op operation, input *object) int {
	var invalid *InputError
	if _, err := validate(op, op.entry.withoutReturned(input)); errors.As(err, &invalid) {
		return len(invalid.Failures)
	}
	return 0
}

// withInputAt returns input with value at path, wherever the caller put its field.
func (e *entry) withInputAt(input *object, path []string, value any) *object {
	return withValueAt(input, e.inputPath(input, path), value).(*object)
}

// inputPath leads into "body" if the caller gave a flattened field there.
func (e *entry) inputPath(input *object, path []string) []string {
	in := e.byName[path[0]]
	if in != nil && in.In == inField && e.byName[wholeBody] == nil && valueAt(input, []string{wholeBody, in.Wire}) != nil {
		return slices.Concat([]string{wholeBody, in.Wire}, path[1:])
	}
	return path
}

// withoutValueAt returns a copy of v that has nothing at path.
func withoutValueAt(v any, path []string) any {
	last := len(path) - 1
	others := slices.DeleteFunc(slices.Clone(membersOf(valueAt(v, path[:last]))), func(m member) bool { return m.key == path[last] })
	return withValueAt(v, path[:last], &object{members: others})
}

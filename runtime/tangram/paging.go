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
	"time"
)

// pagingSpec is a binding's "paging" in the call table.
type pagingSpec struct {
	Kind, Header                          string
	Declared, Required, StartUnknown      bool
	UnderBase, Linked                     bool
	Items, Next, More, Last, Total, Pages []string // paths in the body
	Input, Back, Size                     []string // paths in the input
	Positions                             [][]string
	Start, DefaultSize                    int64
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

// A pager is the state of a walk through pages. It ends a walk only where nothing shows more items.
type pager struct {
	pagingSpec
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

	seen       map[fingerprint]bool
	previous   fingerprint
	emptyPages int
	emptySince time.Time
}

// walkPages asks the policy once. Each page then has its own deadline, retries and audit event.
func (x *exchange) walkPages(ctx context.Context, s *sink) error {
	p := x.newPager()
	if err := x.protectPaging(p.Input, p.Back); err != nil {
		return err
	}
	if p.Kind == "page" && !p.StartUnknown && x.given(p.Input) == nil { // without it, some servers answer with everything
		x.setInputAt(p.Input, x.fitInput(p.Input, numberOf(p.Start)))
	}
	var items [][]byte
	for x != nil {
		current, next, err := p.step(ctx, x)
		s.x, s.resp = x, cmp.Or(current.resp, s.resp)
		waits := len(items) == 0 || len(current.items) == 0
		x, items = next, append(items, current.items...)
		if x != nil && p.likelyEnd && waits { // to know whether these items are the last
			continue
		}
		for i, item := range items {
			s.exhausted = x == nil && err == nil && i == len(items)-1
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
func (x *exchange) noteMore(result *Result) {
	if result.Kind != KindJSON || x.entry.Paging == nil && x.entry.Method != http.MethodGet {
		return
	}
	p := x.newPager()
	pg, err := p.readPage(&Response{Header: result.Header}, bytes.TrimSpace(result.Body))
	if err != nil { // it may be no list at all
		result.More = nextLink(result.Header.Values("Link")) != "" || x.entry.Paging != nil && (pg.more || pg.cursor != nil)
		return
	}
	p.add(pg)
	n := int64(len(pg.items))
	// Some servers give the page's own length as the total.
	doubtful := p.counts() && !pg.last && !pg.closed && pg.total == n && n > 0 && (n == p.size || p.size == 0 && p.isUsualSize(n))
	result.More = doubtful || p.signOfMore(pg) != ""
	if result.More && pg.total > p.count {
		result.Total = pg.total
	}
}

func (x *exchange) newPager() *pager {
	p := &pager{pagingSpec: pagingSpec{Kind: "link"}, names: &x.table.api.PageNames, seen: map[fingerprint]bool{}}
	if x.entry.Paging != nil {
		p.pagingSpec = *x.entry.Paging
	}
	size, _ := wholeNumber(x.given(p.Size))
	p.size, p.position = cmp.Or(max(size, 0), p.DefaultSize), p.Start
	p.midway = slices.ContainsFunc(p.Positions, func(path []string) bool { return leadsOn(x.given(path)) })
	first := x.given(p.Input)
	switch {
	case first == nil:
		p.backward = p.Kind == "lastId" && x.given(p.Back) != nil
	case p.counts():
		p.position, _ = wholeNumber(first)
		if p.StartUnknown {
			p.Start = min(p.position, 1)
		}
	default:
		p.midway, p.seen[fingerprintOf("next", plainText(first))] = true, true
	}
	return p
}

// given returns the value at a path in the input, or nil.
func (x *exchange) given(path []string) any {
	if len(path) == 0 {
		return nil
	}
	return valueAt(x.input, x.inputPath(path))
}

func (p *pager) counts() bool { return p.Kind == "offset" || p.Kind == "page" }

// saysWhere reports whether the source says where a response leads on, so that its absence is an end.
func (p *pager) saysWhere() bool {
	return p.Kind == "link" && !p.Linked || p.Kind != "lastId" && (len(p.Next) > 0 || p.Header != "")
}

func (p *pager) inputName() string {
	if len(p.Input) == 0 {
		return ""
	}
	return plainName(p.Input[len(p.Input)-1])
}

func (p *pager) isUsualSize(n int64) bool { return slices.Contains(p.names.Sizes, int(n)) }

// isFull reports whether a page of n items may have been cut short by its size.
func (p *pager) isFull(n int64) bool {
	return n > 0 && (n == p.size || n == p.largest || p.isUsualSize(n))
}

// step fetches a page, and returns its new items and the call for the next, if there is one.
// A page that only fails a check has its items beside the error.
func (p *pager) step(ctx context.Context, x *exchange) (current *page, next *exchange, err error) {
	current, repeated := new(page), false
	err = x.run(ctx, func(resp *Response) error {
		pg, checkErr := p.read(x, resp)
		if pg == nil {
			return checkErr
		}
		if repeated, err = p.repeats(x, pg); err != nil || repeated {
			return err
		}
		current = pg
		return checkErr
	})
	if err == nil && repeated || p.likelyEnd && isPastTheEnd(err) {
		return current, nil, nil
	}
	if err == nil {
		p.add(current)
		next, err = p.advance(x, current)
	}
	fresh, dropped := *current, min(p.skip, len(current.items))
	fresh.items, p.skip = fresh.items[dropped:], p.skip-dropped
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

func (p *pager) read(x *exchange, resp *Response) (*page, error) {
	result, checkErr := x.readResultAs(resp, KindJSON)
	if result == nil {
		return nil, checkErr
	}
	body := bytes.TrimSpace(result.Body)
	if len(body) > 0 && result.Kind != KindJSON && !json.Valid(body) {
		return nil, x.decodeError(resp, body, "is not JSON"+x.quote(resp, body))
	}
	pg, err := p.readPage(resp, body)
	if err != nil {
		return nil, x.decodeError(resp, body, err.Error()+x.quote(resp, body))
	}
	return pg, checkErr
}

// repeats reports whether a page is the last one again, as servers answer past the end. Any other repeat is an error.
func (p *pager) repeats(x *exchange, pg *page) (bool, error) {
	keys, byID := p.identities(pg)
	if p.first != nil && p.isSamePage(p.first, pg, keys) { // so pages count from 1
		p.Start, p.skip, p.count, p.largest = 1, len(p.first.items), 0, 0
		delete(p.seen, p.previous)
	}
	if p.first = nil; len(keys) == 0 || !byID && !p.counts() {
		return false, nil
	}
	mark := fingerprintOf("page", keys...)
	switch {
	case !p.seen[mark]:
		p.seen[mark], p.previous = true, mark
		return false, nil
	case p.likelyEnd && mark == p.previous:
		return true, nil
	}
	return true, x.decodeError(pg.resp, pg.body, "repeats an earlier page, so paging would never end"+declarePaging)
}

// isSamePage goes by the pages' own numbers, or else by whether most items of the second are in the first.
func (p *pager) isSamePage(first, second *page, keys []string) bool {
	if first.number >= 0 && first.number == second.number {
		return true
	}
	earlier, _ := p.identities(first)
	known := make(map[string]bool, len(earlier))
	for _, key := range earlier {
		known[key] = true
	}
	shared := len(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !known[key] }))
	return 2*shared > len(keys)
}

// add counts a page. Where the caller began at a later number, the items before it are estimated.
func (p *pager) add(pg *page) {
	n, isFirst := int64(len(pg.items)), p.index == 0
	p.index++
	switch {
	case p.led != 0 || !p.counts():
	case p.Kind == "offset":
		if isFirst && p.position == 0 && pg.number == 1 { // the server counts items from 1
			p.Start, p.position = 1, 1
		}
		p.count = p.position - p.Start
	case isFirst && p.position > p.Start:
		each := p.size
		if p.isFull(n) {
			each = n
		}
		p.index, p.count, p.midway = p.position-p.Start+1, (p.position-p.Start)*each, p.midway || each == 0
	default:
		p.index = p.position - p.Start + 1
	}
	p.count += n
}

// pointsOn says what in a page, other than its total and its size, shows that another follows, or returns "".
func (p *pager) pointsOn(pg *page) string {
	switch complete := len(pg.items) == 0 && p.counts() && pg.total == p.count; {
	case pg.more:
		return "says that there is another page"
	case (pg.cursor != nil || pg.link != "") && !complete:
		return "has a cursor or a link to another page"
	case !p.midway && pg.pages > p.index && pg.total != p.count && p.count > 0:
		return fmt.Sprintf("is page %d of %d", p.index, pg.pages)
	}
	return ""
}

// signOfMore says what shows that there are items after a page's, or returns "".
func (p *pager) signOfMore(pg *page) string {
	sign, n := p.pointsOn(pg), int64(len(pg.items))
	switch {
	case pg.last:
		return ""
	case sign != "":
		return sign
	case !p.midway && pg.total > p.count:
		return fmt.Sprintf("ends after %d of %d items", p.count, pg.total)
	case p.saysEnd(pg) || p.saysWhere() || p.led != 0 || p.Declared && p.Kind == "unknown":
		return ""
	case p.isFull(n):
		return fmt.Sprintf("has %d items, which may be a full page", n)
	}
	return ""
}

func (p *pager) saysEnd(pg *page) bool {
	return pg.closed || !p.midway && (pg.total == p.count || pg.pages == p.index)
}

// advance returns the call for the next page, or nil.
func (p *pager) advance(x *exchange, pg *page) (*exchange, error) {
	if pg.last {
		return nil, nil
	}
	sign, n := p.signOfMore(pg), int64(len(pg.items))
	value, how := p.nextValue(x, pg)
	p.likelyEnd = how == 0 && sign == "" && (n == 0 || p.saysEnd(pg) || max(p.size, p.largest) > 0 && !p.isFull(n))
	p.largest = max(p.largest, n)
	switch mark := fingerprintOf("next", plainText(value)); {
	case value == nil && sign == "":
		return nil, nil
	case value == nil:
		return nil, x.decodeError(pg.resp, pg.body, sign+", and nothing says how to get the rest"+declarePaging)
	case p.seen[mark]:
		return nil, x.decodeError(pg.resp, pg.body, "leads back to an earlier page, so paging would never end")
	default:
		p.seen[mark], p.led = true, how
	}
	if err := p.checkProgress(x, pg); err != nil {
		return nil, err
	}
	return p.nextCall(x, value), nil
}

// checkProgress bounds a run of empty pages, by their number and by the time that one call may take.
func (p *pager) checkProgress(x *exchange, pg *page) error {
	if len(pg.items) > 0 {
		p.emptyPages = 0
		return nil
	}
	if p.emptyPages++; p.emptyPages == 1 {
		p.emptySince = time.Now()
	}
	if p.emptyPages >= maxEmptyPages {
		return x.decodeError(pg.resp, pg.body, fmt.Sprintf("is the last of %d empty pages in a row, so paging may never end", maxEmptyPages))
	}
	if x.limits.Timeout > 0 && time.Since(p.emptySince) > x.limits.Timeout {
		return x.transportError(fmt.Errorf("%d pages in a row were empty: %w", p.emptyPages, context.DeadlineExceeded))
	}
	return nil
}

// nextValue returns the cursor, link, id or number of the next page, or nil.
func (p *pager) nextValue(x *exchange, pg *page) (value any, how lead) {
	// A link is fetched with a GET, so only a Link header or a declared one can stand for another method.
	follows := pg.link != "" && (x.entry.Method == http.MethodGet || p.Kind == "nextUrl" || pg.link == nextLink(pg.resp.Header.Values("Link")))
	switch {
	case p.led == byLink, p.Linked && follows:
	case p.counts():
		if value = p.nextPosition(pg); value != nil || p.pointsOn(pg) == "" {
			return value, 0
		}
	case p.Kind == "lastId":
		return p.nextID(pg), byCursor
	case p.Kind == "cursor" && pg.cursor != nil:
		return pg.cursor, byCursor
	}
	if follows {
		return pg.link, byLink
	}
	return nil, 0
}

func (p *pager) nextID(pg *page) any {
	if len(pg.items) == 0 {
		return nil
	}
	item, path := pg.items[len(pg.items)-1], p.Next
	if p.backward {
		item = pg.items[0]
	}
	if len(path) == 0 {
		path = []string{"id"}
	}
	return parseAt(item, path)
}

// nextPosition goes on until a page is empty, since servers cap the size that was asked for and miscount their totals.
func (p *pager) nextPosition(pg *page) any {
	switch n := int64(len(pg.items)); {
	case p.Kind == "offset" && n > 0:
		p.position += n
	case p.Kind == "page" && p.position == 0:
		p.position, p.first = 1, pg
	case p.Kind == "page" && (n > 0 || p.pointsOn(pg) != ""):
		p.position++
	default:
		return nil
	}
	return numberOf(p.position)
}

func numberOf(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

func (p *pager) nextCall(x *exchange, value any) *exchange {
	next := &exchange{config: x.config, table: x.table, entry: x.entry, input: x.input, decision: x.decision, url: x.url}
	if x.key != "" { // with the last page's key, the server would answer with the last page
		next.key = newKey()
	}
	switch {
	case p.led == byLink:
		next.link = plainText(value)
	case p.backward:
		next.setInputAt(p.Back, x.fitInput(p.Back, value))
	default:
		next.setInputAt(p.Input, x.fitInput(p.Input, value))
		if p.Kind == "cursor" && x.given(p.Back) != nil { // the two cursors exclude each other
			next.input = withoutValueAt(next.input, x.inputPath(p.Back)).(*object)
		}
	}
	return next
}

// fitInput turns a number into a string or back, where a response and an input disagree.
func (x *exchange) fitInput(path []string, value any) any {
	var other any = plainText(value)
	if n, ok := wholeNumber(value); ok && typeOf(value) == typeString {
		other = numberOf(n)
	}
	if x.faultsWith(path, value) > x.faultsWith(path, other) {
		return other
	}
	return value
}

// faultsWith returns how much would be wrong with the input if it had value at path.
func (x *exchange) faultsWith(path []string, value any) int {
	trial := &exchange{config: x.config, table: x.table, entry: x.entry, input: x.input}
	trial.setInputAt(path, value)
	var invalid *InputError
	if errors.As(trial.validate(), &invalid) {
		return len(invalid.Failures)
	}
	return 0
}

package tangram

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

type pagingSpec struct {
	Kind  string   `json:"kind"`
	Items []string `json:"items"`
	Input []string `json:"input"`
	Next  []string `json:"next"`
	More  []string `json:"more"`
	Start int64    `json:"start"`
	Total []string `json:"total"`
	Pages []string `json:"pages"`
}

// A page is one response of a paged call.
type page struct {
	resp  *Response
	body  []byte
	items [][]byte
}

// A pager is the state of a walk through pages.
type pager struct {
	*pagingSpec
	seen     map[[sha256.Size]byte]bool // cursors, links and, where pages are counted, their items
	position int64                      // the offset or the number of the current page
	count    int64                      // items so far
}

// walkPages asks the policy once. Each page then has its own deadline, retries and audit event.
func (x *exchange) walkPages(ctx context.Context, s *sink) error {
	p := x.newPager()
	for {
		current, err := p.fetch(ctx, x)
		var next *exchange
		if err == nil { // before the items, to know whether they are the last
			next, err = p.advance(x, current)
		}
		s.x, s.resp = x, cmp.Or(current.resp, s.resp)
		for i, item := range current.items {
			s.exhausted = next == nil && err == nil && i == len(current.items)-1
			if err := s.put(item); err != nil || s.stopped {
				return err
			}
		}
		if x = next; x == nil {
			return err
		}
	}
}

func (x *exchange) newPager() *pager {
	p := &pager{pagingSpec: cmp.Or(x.entry.Paging, &pagingSpec{Kind: "link"}), seen: map[[sha256.Size]byte]bool{}}
	p.position = p.Start
	if len(p.Input) > 0 {
		if first := valueAt(x.input, x.inputPath(p.Input)); first != nil {
			p.position, _ = wholeNumber(first)
			p.repeats([]byte(plainText(first)))
		}
	}
	return p
}

func (p *pager) counted() bool { return p.Kind == "offset" || p.Kind == "page" }

func (p *pager) repeats(text []byte) bool {
	sum := sha256.Sum256(text)
	seen := p.seen[sum]
	p.seen[sum] = true
	return seen
}

// fetch returns the items of a page that only fails a check beside the error.
func (p *pager) fetch(ctx context.Context, x *exchange) (*page, error) {
	current := new(page)
	return current, x.run(ctx, func(resp *Response) error {
		result, checkErr := x.readResultAs(resp, KindJSON)
		if result == nil {
			return checkErr
		}
		list, err := p.findItems(result)
		if err != nil {
			return x.decodeError(resp, result.Body, err.Error())
		}
		items, ok := splitArray(list)
		switch {
		case !ok && list != nil && string(list) != "null":
			return x.decodeError(resp, result.Body, "has no array of items at "+strings.Join(append([]string{"$"}, p.Items...), "."))
		case p.counted() && len(items) > 0 && p.repeats(list):
			return x.decodeError(resp, result.Body, "repeats an earlier page, so paging would never end")
		}
		*current = page{resp, result.Body, items}
		return checkErr
	})
}

// findItems returns the text of a page's array. Servers leave out one that is empty, or send null.
func (p *pager) findItems(result *Result) ([]byte, error) {
	if result.Kind == KindEmpty {
		return nil, nil
	} else if result.Kind != KindJSON && !json.Valid(result.Body) {
		return nil, errors.New("is not JSON")
	}
	list := textAt(result.Body, p.Items)
	if members, err := splitObject(list); err == nil && len(p.Items) == 0 {
		list = nil
		for _, text := range members {
			if text[0] == '[' && list != nil {
				return nil, errors.New("has several arrays, and the API does not say which holds the items")
			} else if text[0] == '[' {
				list = text
			}
		}
		if list == nil {
			return nil, errors.New("has no array of items")
		}
	}
	return list, nil
}

// advance returns the call for the next page, or nil.
func (p *pager) advance(x *exchange, current *page) (*exchange, error) {
	var more any
	if len(p.More) > 0 {
		more = parseAt(current.body, p.More)
	}
	value := p.nextValue(current, more == true)
	switch ended := value == nil || value == ""; {
	case more == false, ended && more != true:
		return nil, nil
	case ended:
		return nil, x.decodeError(current.resp, current.body, "says that there is another page and not how to get it")
	case p.repeats([]byte(plainText(value))):
		return nil, x.decodeError(current.resp, current.body, "leads back to an earlier page, so paging would never end")
	}
	next := &exchange{config: x.config, table: x.table, entry: x.entry, input: x.input, decision: x.decision, url: x.url}
	if x.key != "" { // with the last page's key, the server would answer with the last page
		next.key = newKey()
	}
	if len(p.Input) == 0 || p.Kind == "link" || p.Kind == "nextUrl" {
		next.link = plainText(value)
	} else {
		next.setInputAt(p.Input, x.fitInput(p.Input, value))
	}
	return next, nil
}

func (p *pager) nextValue(current *page, more bool) any {
	switch {
	case p.counted():
		return p.nextPosition(current, more)
	case p.Kind == "link":
		return nextLink(current.resp.Header.Values("Link"))
	case p.Kind != "lastId":
		if value := parseAt(current.body, p.Next); value != false {
			return value
		}
	case len(current.items) > 0 && len(p.Next) > 0:
		return parseAt(current.items[len(current.items)-1], p.Next)
	case len(current.items) > 0:
		return parseAt(current.items[len(current.items)-1], []string{"id"})
	}
	return nil
}

// nextPosition does not take a short page for the last, since servers cap the size that was asked for.
func (p *pager) nextPosition(current *page, more bool) any {
	reached := func(n int64, path []string) bool {
		if len(path) == 0 || more {
			return false
		}
		bound, ok := wholeNumber(parseAt(current.body, path))
		return ok && n >= bound
	}
	size := int64(len(current.items))
	if p.count += size; p.Kind == "offset" {
		p.position += size
		p.count = p.position - p.Start
	} else {
		p.position++
	}
	if size == 0 || reached(p.count, p.Total) || p.Kind == "page" && reached(p.position-p.Start, p.Pages) {
		return nil
	}
	return json.Number(strconv.FormatInt(p.position, 10))
}

func wholeNumber(v any) (int64, bool) {
	n, err := strconv.ParseInt(plainText(v), 10, 64)
	return n, err == nil
}

// fitInput turns a number into a string or back, where a response and a parameter disagree.
func (x *exchange) fitInput(path []string, value any) any {
	in, v := x.entry.byName[path[0]], validator{table: x.table}
	if in == nil || len(path) > 1 || v.passes(in.Schema, value) {
		return value
	}
	if number, ok := value.(json.Number); ok {
		return string(number)
	}
	if n, ok := wholeNumber(value); ok {
		return json.Number(strconv.FormatInt(n, 10))
	}
	return value
}

package tangram

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

func (n nameList) has(name string) bool { return slices.Contains(n, plainName(name)) }

// plainName keeps a name's ASCII letters and digits, in lower case.
func plainName(name string) string { return string(appendPlainName(make([]byte, 0, 32), name)) }

func appendPlainName(buf []byte, name string) []byte {
	for _, c := range name {
		if c = unicode.ToLower(c); 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			buf = append(buf, byte(c))
		}
	}
	return buf
}

// A page is one response of a list, and what it says of the others.
type page struct {
	resp  *Response
	body  []byte
	items [][]byte
	shown [][]byte // the items without their hidden fields

	cursor any    // for the next page
	link   string // to the next page
	more   bool   // a flag says that there is another
	last   bool   // the declared flag says that there is none
	closed bool   // something else says so: an empty cursor, or a flag that is not declared

	total, pages, number int64 // -1 where it does not say
}

// errNoItems is the fault of a page that lacks its list.
var errNoItems = errors.New("has no array of items")

// readPage returns what a response says, even beside a fault in its items.
func (w *walk) readPage(resp *Response, body []byte) (*page, error) {
	pg := &page{resp: resp, body: body}
	members := membersIn(body)
	list, path, err := w.findItemsAmong(members, body)
	pg.items, _ = splitArray(list)
	found := hints{}
	w.addHints(found, members, "", path, true, 0)
	w.addHeaderHints(found, resp.Header)
	w.readCounts(pg, found)
	w.readFlags(pg, found)
	w.readNext(pg, found)
	return pg, err
}

func isArrayText(text []byte) bool { return len(text) > 0 && text[0] == '[' }

func isObjectText(text []byte) bool { return len(text) > 0 && text[0] == '{' }

func isNullText(text []byte) bool { return len(text) == 0 || string(text) == "null" }

// membersIn returns the text of each member. What is not an object has none.
func membersIn(text []byte) (members map[string][]byte) {
	if isObjectText(bytes.TrimLeft(text, utf8Mark+" \t\r\n")) {
		members, _ = splitObject(text)
	}
	return members
}

// findItems returns a page's array and its path. Servers leave out an array that is empty, or send null.
func (w *walk) findItems(body []byte) (list []byte, path []string, err error) {
	return w.findItemsAmong(membersIn(body), body)
}

func (w *walk) findItemsAmong(members map[string][]byte, body []byte) (list []byte, path []string, err error) {
	if isNullText(body) || isArrayText(body) {
		return body, nil, nil
	}
	if len(w.Items) == 0 {
		return w.searchItems(members)
	}
	list = textAt(body, w.Items)
	if isArrayText(list) {
		return list, w.Items, nil
	}
	_, other, _ := w.searchItems(members)
	misplaced := len(other) > 0 && w.names.Items.has(other[len(other)-1]) && string(textAt(body, other)) != "[]"
	failed := w.names.Failed.has(stringOf(parseAt(body, []string{"status"})))
	if failed || !isNullText(list) || !isObjectText(body) || list == nil && (w.Required || misplaced) {
		return nil, w.Items, errors.New(errNoItems.Error() + " at $." + strings.Join(w.Items, "."))
	}
	return nil, w.Items, nil
}

// searchItems finds the only array, or the one that is named as items are, perhaps in an object that is named so.
func (w *walk) searchItems(members map[string][]byte) (list []byte, path []string, err error) {
	var arrays, named []string
	for name, text := range members {
		if isArrayText(text) && !w.names.Aside.has(name) {
			arrays = append(arrays, name)
		}
		if (isArrayText(text) || isObjectText(text)) && w.names.Items.has(name) {
			named = append(named, name)
		}
	}
	switch {
	case len(named) == 1:
		list = members[named[0]]
		if isArrayText(list) {
			return list, named, nil
		}
		list, path, err = w.searchItems(membersIn(list))
		if err == nil || len(arrays) != 1 {
			return list, append(named, path...), err
		}
	case len(arrays) == 0:
		return nil, nil, errNoItems
	case len(arrays) > 1:
		return nil, nil, errors.New("has several arrays, and the API does not say which holds the items; name it with x-tangram-pagination")
	}
	return members[arrays[0]], arrays, nil
}

// hints are the values that stand around a page's items, as JSON text by plain name.
type hints map[string][]byte

// first returns the value of the first name that is there and fits.
func (s hints) first(names []string, fits func(any) bool) (any, bool) {
	for _, name := range names {
		if text, ok := s[name]; ok {
			if value, _ := parseJSON(text, maxScanDepth); fits(value) {
				return value, true
			}
		}
	}
	return nil, false
}

// addHeaderHints adds the headers under whose names the body has no hint.
func (w *walk) addHeaderHints(found hints, header http.Header) {
	var names []string
	for name := range header {
		if w.isHint(headerKey(name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		key, text := headerKey(name), header.Get(name)
		if _, taken := found[key]; !taken {
			found[key] = []byte(text)
			if text != "true" && text != "false" {
				found[key] = appendJSONString(nil, text)
			}
		}
	}
	unit, total, isRange := strings.Cut(header.Get("Content-Range"), "/")
	if isRange && !strings.HasPrefix(unit, "bytes") && found["total"] == nil {
		found["total"] = appendJSONString(nil, total)
	}
}

// isHint reports whether anything is looked for under a plain name.
func (w *walk) isHint(key string) bool {
	n := w.names
	isListed := func(names nameList) bool { return slices.Contains(names, key) }
	return strings.TrimPrefix(key, "next") == w.inputName() || key == w.inputName() ||
		slices.ContainsFunc([]nameList{n.Next, n.More, n.Last, n.Total, n.Pages, n.Number}, isListed)
}

// addNextAmong takes the URL of the next page from a list of links, such as [{"rel": "next", "href": URL}].
func (s hints) addNextAmong(list []byte) {
	links, _ := splitArray(list)
	for _, text := range links {
		link, _ := splitObject(text)
		isNext := string(link["rel"]) == `"next"` || string(link["relation"]) == `"next"`
		for _, name := range []string{"href", "url"} {
			if isNext && s["next"] == nil && link[name] != nil {
				s["next"] = link[name]
			}
		}
	}
}

func headerKey(name string) string {
	if strings.HasPrefix(name, "X-") || strings.HasPrefix(name, "x-") {
		name = name[len("x-"):]
	}
	return strings.TrimPrefix(plainName(name), "pagination")
}

// addHints takes all from an object that is about the page. From another, unless that is a record or
// a list of its own, it takes only what is plainly a cursor or a link. Of two values under one name, the shallower stays.
func (w *walk) addHints(found hints, members map[string][]byte, prefix string, itemsPath []string, aboutPage bool, depth int) {
	const deepest = 4
	names := slices.Sorted(maps.Keys(members))
	isRecord := slices.ContainsFunc(names, w.names.ID.has)
	hasList := slices.ContainsFunc(names, func(name string) bool { return isArrayText(members[name]) })
	if depth > deepest || !aboutPage && (isRecord || hasList) {
		return
	}
	for _, name := range names {
		key := prefix + plainName(name)
		_, taken := found[key]
		wanted := aboutPage && (!isRecord || key != "total") || key != "next" && w.names.Next.has(key)
		if wanted && !taken && !isArrayText(members[name]) {
			found[key] = members[name]
		}
		if aboutPage && strings.Contains(key, "link") && !slices.Contains(itemsPath, name) {
			found.addNextAmong(members[name])
		}
	}
	for _, name := range names {
		key, inner, innerPath := plainName(name), "", []string(nil)
		holds := slices.ContainsFunc(w.names.Holders, func(part string) bool { return strings.Contains(key, part) })
		if len(itemsPath) > 1 && name == itemsPath[0] {
			holds, innerPath = true, itemsPath[1:]
		}
		if w.names.Next.has(key) {
			inner = "next"
		}
		if isObjectText(members[name]) {
			w.addHints(found, membersIn(members[name]), inner, innerPath, aboutPage && holds, depth+1)
		}
	}
}

func wholeNumber(v any) (int64, bool) {
	if v == nil { // as it mostly is, and a failure to parse allocates
		return 0, false
	}
	n, err := strconv.ParseInt(plainText(v), 10, 64)
	return n, err == nil
}

// readCounts takes no total that a declared paging does not name, so that declaring overrules a false one.
func (w *walk) readCounts(pg *page, found hints) {
	read := func(path []string, names []string) int64 {
		isCount := func(v any) bool { n, ok := wholeNumber(v); return ok && n >= 0 }
		value := pg.at(path)
		if !isCount(value) {
			value, _ = found.first(names, isCount)
		}
		if n, ok := wholeNumber(value); ok {
			return n
		}
		return -1
	}
	if len(w.Pages) > 0 {
		delete(found, plainName(w.Pages[len(w.Pages)-1])) // it may be named as a total is
	}
	var totals, pages []string
	if !w.Declared {
		totals, pages = w.names.Total, w.names.Pages
	}
	numbers := []string{w.inputName()}
	if w.Kind == "page" {
		numbers = append(numbers, w.names.Number...)
	}
	pg.total, pg.pages, pg.number = read(w.Total, totals), read(w.Pages, pages), read(nil, numbers)
}

func (pg *page) at(path []string) any {
	if len(path) == 0 {
		return nil
	}
	return parseAt(pg.body, path)
}

// flagOf returns the boolean that a value spells, as a word or a digit, or nil.
func flagOf(value any) any {
	switch strings.ToLower(plainText(value)) {
	case "true", "1":
		return true
	case "false", "0":
		return false
	}
	return nil
}

func (w *walk) readFlags(pg *page, found hints) {
	more, last := flagOf(pg.at(w.More)), flagOf(pg.at(w.Last))
	pg.last = more == false || last == true
	if pg.last {
		return
	}
	if more == nil && last == nil {
		more, _ = found.first(w.names.More, func(v any) bool { return flagOf(v) != nil })
		last, _ = found.first(w.names.Last, func(v any) bool {
			_, isNumber := wholeNumber(v) // that of the last page
			return flagOf(v) != nil && !isNumber
		})
		more, last = flagOf(more), flagOf(last)
	}
	pg.more = more == true || last == false
	pg.closed = !pg.more && (more == false || last == true)
}

// readNext looks where the source says, then in Link, and then under the table's names.
func (w *walk) readNext(pg *page, found hints) {
	declared, said := w.declaredNext(pg)
	switch {
	case isCursor(declared) && w.Kind == "nextUrl":
		pg.link = plainText(declared)
		return
	case isCursor(declared):
		pg.cursor = declared
		return
	case declared == hiddenMarker: // a gateway that hides it sends a link
	case said || w.led == byCursor && w.Kind == "cursor" && len(w.Next) > 0:
		pg.closed = true
		return
	}
	links := pg.resp.Header.Values("Link")
	pg.link = nextLink(links)
	if pg.link != "" || pg.closed {
		return
	}
	names := w.names.Next
	if own := "next" + w.inputName(); found[own] != nil {
		names = slices.Concat([]string{own}, names)
	}
	value, ok := found.first(names, isCursor)
	switch text := stringOf(value); {
	case !ok:
		_, pg.closed = found.first(names, func(any) bool { return true })
		pg.closed = pg.closed || findLink(links, "prev", "previous", "first", "last") != ""
	case isLink(text):
		pg.link = text
	default:
		pg.cursor = value
	}
}

// declaredNext returns the cursor or URL at its declared place, and whether the response has that place.
func (w *walk) declaredNext(pg *page) (value any, said bool) {
	switch {
	case w.Header != "":
		return pg.resp.Header.Get(w.Header), len(pg.resp.Header.Values(w.Header)) > 0
	case len(w.Next) > 0 && w.Kind != "lastId":
		return pg.at(w.Next), textAt(pg.body, w.Next) != nil
	}
	return nil, false
}

// isCursor reports whether a value is a cursor, and not one of the ways to say that there is none.
func isCursor(value any) bool {
	switch value := value.(type) {
	case string:
		return value != "" && value != hiddenMarker
	case json.Number:
		return value != "0" && value != "-1"
	}
	return len(membersOf(value)) > 0
}

func isLink(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "?") ||
		strings.HasPrefix(text, "/") && strings.ContainsAny(text[1:], "?-.")
}

// identities returns what tells a page's items apart. That is their ids if each has its own, since
// the rest may change between two requests, and else their text.
func (w *walk) identities(pg *page) (keys []string, byID bool) {
	distinct := map[string]bool{}
	for _, item := range pg.items {
		id := w.idOf(item)
		if isNullText(id) || string(id) == `"`+hiddenMarker+`"` || distinct[string(id)] {
			break
		}
		keys, distinct[string(id)] = append(keys, string(id)), true
	}
	if len(keys) == len(pg.items) {
		return keys, true
	}
	keys = keys[:0]
	for _, item := range pg.items {
		keys = append(keys, string(item))
	}
	return keys, false
}

func (w *walk) idOf(item []byte) []byte {
	members, _ := splitObject(item)
	for _, name := range w.names.ID {
		if id, ok := members[name]; ok {
			return id
		}
	}
	return nil
}

// A fingerprint stands for a cursor or a page, so that a long walk does not keep them.
type fingerprint [sha256.Size]byte

func fingerprintOf(kind string, texts ...string) fingerprint {
	return sha256.Sum256([]byte(kind + "\x00" + strings.Join(texts, "\x00")))
}

// splitArray returns the text of each item of an array, as parts of data.
func splitArray(data []byte) (items [][]byte, ok bool) {
	s := newScanner(data, maxScanDepth)
	if s.peek() != '[' {
		return nil, false
	}
	usual := make([][]byte, 0, 32) // on the stack, so that a short list is allocated once
	for more := s.enter(']'); more; more = s.next(']') {
		usual = append(usual, s.skip())
	}
	return append(items, usual...), s.finish() == nil
}

package tangram

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// pageNames are the table's names for what a page may hold that its source leaves out.
type pageNames struct {
	Items, Aside, Holders, Next, More, Last, Total, Pages, Number, ID nameList

	Sizes []int // at which servers often cut a page
}

// A nameList holds names as [plainName] spells them, the most telling first.
type nameList []string

func (n *nameList) UnmarshalText(text []byte) error {
	*n = strings.Fields(string(text))
	return nil
}

func (n nameList) has(name string) bool { return slices.Contains(n, plainName(name)) }

// plainName keeps a name's ASCII letters and digits, in lower case.
func plainName(name string) string {
	return strings.Map(func(c rune) rune {
		if 'a' <= c && c <= 'z' || '0' <= c && c <= '9' {
			return c
		}
		return -1
	}, strings.ToLower(name))
}

// A page is one response of a list, and what it says of the others.
type page struct {
	resp  *Response
	body  []byte
	items [][]byte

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
func (p *pager) readPage(resp *Response, body []byte) (*page, error) {
	pg := &page{resp: resp, body: body}
	list, path, err := p.findItems(body)
	pg.items, _ = splitArray(list)
	found := p.findSigns(resp.Header, body, path)
	p.readCounts(pg, found)
	p.readFlags(pg, found)
	p.readNext(pg, found)
	return pg, err
}

func isArrayText(text []byte) bool  { return len(text) > 0 && text[0] == '[' }
func isObjectText(text []byte) bool { return len(text) > 0 && text[0] == '{' }
func isNullText(text []byte) bool   { return len(text) == 0 || string(text) == "null" }

// findItems returns a page's array and its path. Servers leave out an array that is empty, or send null.
func (p *pager) findItems(body []byte) (list []byte, path []string, err error) {
	if isNullText(body) || isArrayText(body) {
		return body, nil, nil
	}
	if len(p.Items) == 0 {
		return p.searchItems(body)
	}
	list = textAt(body, p.Items)
	if isArrayText(list) {
		return list, p.Items, nil
	}
	_, other, _ := p.searchItems(body)
	misplaced := len(other) > 0 && p.names.Items.has(other[len(other)-1]) && string(textAt(body, other)) != "[]"
	if !isNullText(list) || !isObjectText(body) || list == nil && (p.Required || misplaced) {
		return nil, p.Items, errors.New(errNoItems.Error() + " at $." + strings.Join(p.Items, "."))
	}
	return nil, p.Items, nil
}

// searchItems finds the only array, or the one that is named as items are, perhaps in an object that is named so.
func (p *pager) searchItems(object []byte) (list []byte, path []string, err error) {
	members, _ := splitObject(object) // what is not an object has none
	var arrays, named []string
	for name, text := range members {
		if isArrayText(text) && !p.names.Aside.has(name) {
			arrays = append(arrays, name)
		}
		if (isArrayText(text) || isObjectText(text)) && p.names.Items.has(name) {
			named = append(named, name)
		}
	}
	switch {
	case len(named) == 1:
		if list = members[named[0]]; isArrayText(list) {
			return list, named, nil
		}
		list, path, err = p.searchItems(list)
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

// signs are the values that stand around a page's items, as JSON text by plain name.
type signs map[string][]byte

// first returns the value of the first name that is there and fits.
func (s signs) first(names []string, fits func(any) bool) (any, bool) {
	for _, name := range names {
		if text, ok := s[name]; ok {
			if value, _ := parseJSON(text, maxScanDepth); fits(value) {
				return value, true
			}
		}
	}
	return nil, false
}

// findSigns reads the body and then the headers. Of two values under one name, the shallower stays.
func (p *pager) findSigns(header http.Header, body []byte, itemsPath []string) signs {
	found := signs{}
	p.addSigns(found, body, "", itemsPath, true, 0)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		key, text := headerKey(name), header.Get(name)
		if _, taken := found[key]; !taken {
			if found[key] = []byte(text); text != "true" && text != "false" {
				found[key] = appendJSONString(nil, text)
			}
		}
	}
	return found
}

func headerKey(name string) string {
	return strings.TrimPrefix(plainName(strings.TrimPrefix(strings.ToLower(name), "x-")), "pagination")
}

// addSigns takes all from an object that is about the page. From another, unless that is a thing or
// a list of its own, it takes only what plainly leads on.
func (p *pager) addSigns(found signs, object []byte, prefix string, itemsPath []string, aboutPage bool, depth int) {
	const deepest = 4
	members, _ := splitObject(object)
	names := slices.Sorted(maps.Keys(members))
	isThing := slices.ContainsFunc(names, p.names.ID.has)
	hasList := slices.ContainsFunc(names, func(name string) bool { return isArrayText(members[name]) })
	if depth > deepest || !aboutPage && (isThing || hasList) {
		return
	}
	for _, name := range names {
		key := prefix + plainName(name)
		_, taken := found[key]
		wanted := aboutPage && (!isThing || key != "total") || key != "next" && p.names.Next.has(key)
		if wanted && !taken && !isArrayText(members[name]) {
			found[key] = members[name]
		}
	}
	for _, name := range names {
		key, inner, innerPath := plainName(name), "", []string(nil)
		holds := slices.ContainsFunc(p.names.Holders, func(part string) bool { return strings.Contains(key, part) })
		if len(itemsPath) > 1 && name == itemsPath[0] {
			holds, innerPath = true, itemsPath[1:]
		}
		if p.names.Next.has(key) {
			inner = "next"
		}
		if isObjectText(members[name]) {
			p.addSigns(found, members[name], inner, innerPath, aboutPage && holds, depth+1)
		}
	}
}

func wholeNumber(v any) (int64, bool) {
	n, err := strconv.ParseInt(plainText(v), 10, 64)
	return n, err == nil
}

// readCounts takes no total that a declared paging does not name, so that declaring overrules a false one.
func (p *pager) readCounts(pg *page, found signs) {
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
	if len(p.Pages) > 0 {
		delete(found, plainName(p.Pages[len(p.Pages)-1])) // it may be named as a total is
	}
	var totals, pages []string
	if !p.Declared {
		totals, pages = p.names.Total, p.names.Pages
	}
	numbers := []string{p.inputName()}
	if p.Kind == "page" {
		numbers = append(numbers, p.names.Number...)
	}
	pg.total, pg.pages, pg.number = read(p.Total, totals), read(p.Pages, pages), read(nil, numbers)
}

func (pg *page) at(path []string) any {
	if len(path) == 0 {
		return nil
	}
	return parseAt(pg.body, path)
}

func (p *pager) readFlags(pg *page, found signs) {
	more, last := pg.at(p.More), pg.at(p.Last)
	if pg.last = more == false || last == true; pg.last {
		return
	}
	if more == nil && last == nil {
		isBool := func(v any) bool { return typeOf(v) == typeBoolean }
		more, _ = found.first(p.names.More, isBool)
		last, _ = found.first(p.names.Last, isBool)
	}
	pg.more = more == true || last == false
	pg.closed = !pg.more && (more == false || last == true)
}

// readNext looks where the source says, then in Link, and then under the table's names.
func (p *pager) readNext(pg *page, found signs) {
	declared, said := p.declaredNext(pg)
	switch {
	case leadsOn(declared) && p.Kind == "nextUrl":
		pg.link = plainText(declared)
		return
	case leadsOn(declared):
		pg.cursor = declared
		return
	case said || p.led == byCursor && p.Kind == "cursor" && len(p.Next) > 0:
		pg.closed = true
		return
	}
	links := pg.resp.Header.Values("Link")
	if pg.link = nextLink(links); pg.link != "" || pg.closed {
		return
	}
	names := slices.Concat([]string{"next" + p.inputName()}, p.names.Next)
	value, ok := found.first(names, leadsOn)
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
func (p *pager) declaredNext(pg *page) (value any, said bool) {
	switch {
	case p.Header != "":
		return pg.resp.Header.Get(p.Header), len(pg.resp.Header.Values(p.Header)) > 0
	case len(p.Next) > 0 && p.Kind != "lastId":
		return pg.at(p.Next), textAt(pg.body, p.Next) != nil
	}
	return nil, false
}

// leadsOn reports whether a value is a cursor, and not one of the ways to say that there is none.
func leadsOn(value any) bool {
	switch value := value.(type) {
	case string:
		return value != ""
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
func (p *pager) identities(pg *page) (keys []string, byID bool) {
	distinct := map[string]bool{}
	for _, item := range pg.items {
		id := p.idOf(item)
		if isNullText(id) || distinct[string(id)] {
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

func (p *pager) idOf(item []byte) []byte {
	members, _ := splitObject(item)
	for _, name := range p.names.ID {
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

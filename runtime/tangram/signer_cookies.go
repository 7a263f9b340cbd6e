package tangram

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// SignerCookies keeps the cookies of a session, and repeats its CSRF token in a header. A client has a jar
// for each value of the setting "session", and for each "user:password" that a scheme's login is given.
var SignerCookies = newPart("signer/cookies", cookiesPart{})

type cookiesPart struct{}

type cookiesSigning struct {
	signingHead
	CSRF  map[string]string // a header for each cookie
	Login *struct {
		Path, User, Password, Cookie string
		JSON                         bool
	}
}

// A jarKey keeps one user's cookies from another's.
type jarKey struct{ scheme, session, secret string }

const (
	maxCookies        = 100 // in a jar, which drops the oldest
	minCookieInErrors = 16  // a shorter one is a preference, whose text answers may hold too
)

func (cookiesPart) signerFor(c *call, s *scheme, secret string, _ []candidate) signer {
	signing := readSigning[cookiesSigning](s)
	key := jarKey{s.Name, signing.setting(c, "session"), secret}
	if secret == "" {
		signing.Login = nil
	}
	if key.session == "" && signing.Login == nil {
		return nil
	}
	jar, _ := c.secrets.jars.LoadOrStore(key, new(cookieJar))
	return &cookieSigner{c: c, signing: signing, cookie: s.Wire, jar: jar.(*cookieJar)}
}

func (cookiesPart) secrets(c *call, s *scheme, secret string) (values []string) {
	signing := readSigning[cookiesSigning](s)
	if _, password, _ := strings.Cut(secret, ":"); signing.Login != nil {
		values = append(values, password)
	}
	for _, secret := range []string{secret, ""} {
		if jar, ok := c.secrets.jars.Load(jarKey{s.Name, signing.setting(c, "session"), secret}); ok {
			values = append(values, jar.(*cookieJar).secrets()...)
		}
	}
	return values
}

// A cookieSigner serves the requests of one attempt.
type cookieSigner struct {
	c       *call
	signing cookiesSigning
	cookie  string // the scheme's
	jar     *cookieJar
	own     *string // the Cookie header as it was rendered
	isOld   bool    // the session is from before this attempt, and nothing has answered yet
	sent    []pair  // from the jar, with the last request
}

func (k *cookieSigner) sign(r *request, secret string) error {
	login := k.signing.Login
	if k.own == nil {
		own := r.header.Get("Cookie")
		k.own = &own
		if login != nil && !k.c.masked {
			if err := k.ensureSession(r.url, secret); err != nil {
				return err
			}
		}
	}
	if k.sent = k.jar.cookiesFor(r.url); k.c.masked {
		for i := range k.sent {
			k.sent[i].value = mask
		}
		if login != nil && len(k.sent) == 0 {
			k.sent = []pair{{login.Cookie, mask}}
		}
	}
	k.addCookies(r.header, r.method, r.url, *k.own, k.sent)
	return nil
}

// hear also ends a session that the server has refused, and has the call sign in again unless it just has.
func (k *cookieSigner) hear(from *url.URL, resp *http.Response) {
	k.jar.store(from, resp.Header)
	if login := k.signing.Login; login != nil && (resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden) {
		k.jar.drop(func(kept keptCookie) bool { return kept.key == login.Cookie && slices.Contains(k.sent, kept.pair) })
		k.c.last.lapsed = k.isOld
	}
	k.isOld = false
}

// addCookies lets the jar replace only the session's and the CSRF cookies, since a policy may have pinned another.
func (k *cookieSigner) addCookies(header http.Header, method string, to *url.URL, own string, kept []pair) {
	var texts []string
	for _, cookie := range cookiesIn(own) {
		isSame := func(p pair) bool { return p.key == cookie.key }
		if !slices.ContainsFunc(kept, isSame) || cookie.key != k.cookie && k.signing.CSRF[cookie.key] == "" {
			texts, kept = append(texts, cookie.value), slices.DeleteFunc(slices.Clone(kept), isSame)
		}
	}
	for _, cookie := range kept {
		texts = append(texts, cookie.key+"="+cookie.value)
	}
	if header.Del("Cookie"); len(texts) > 0 {
		header.Set("Cookie", strings.Join(texts, "; "))
	}
	if isRead(method) || method == http.MethodOptions {
		return
	}
	for _, text := range texts {
		name, token, _ := strings.Cut(text, "=")
		if plain, err := url.PathUnescape(token); err == nil && !hasControl(plain) {
			token = plain
		}
		if to := k.signing.CSRF[name]; to != "" && header.Get(to) == "" {
			header.Set(to, token)
		}
		if k.signing.CSRF[name] != "" && header.Get("Referer") == "" { // which servers check over https
			header.Set("Referer", to.Scheme+"://"+to.Host+"/")
		}
	}
}

// ensureSession signs in unless the jar has a session for the origin. Calls that come together share one login.
func (k *cookieSigner) ensureSession(api *url.URL, secret string) error {
	select {
	case k.jar.turn() <- struct{}{}:
		defer func() { <-k.jar.turn() }()
	case <-k.c.deadline.ctx.Done():
		return k.c.deadline.ctx.Err()
	}
	login := k.signing.Login
	if k.isOld = k.jar.has(api, login.Cookie); k.isOld {
		return nil
	}
	user, password, isPair := strings.Cut(secret, ":")
	to, err := url.Parse(api.Scheme + "://" + api.Host + login.Path)
	if err != nil || !isPair {
		return errors.New(`a login needs the credential as "user:password"`)
	}
	var form pairList
	form.set(login.User, user)
	form.set(login.Password, password)
	body, contentType := form.join("", "&"), "application/x-www-form-urlencoded"
	if login.JSON {
		body, contentType = string(appendJSON(nil, &object{members: []member{{login.User, user}, {login.Password, password}}})), "application/json"
	}
	fresh := new(cookieJar)
	status, err := k.visit(fresh, http.MethodGet, to, "", "") // for the CSRF token
	if err == nil {
		status, err = k.visit(fresh, http.MethodPost, to, body, contentType)
	}
	if err == nil && (status >= 400 || !fresh.has(to, login.Cookie)) {
		err = fmt.Errorf("the login at %s answered %d and began no session; check the user and the password", login.Path, status)
	}
	if err == nil {
		k.jar.add(fresh.cookies...)
	}
	return err
}

// visit sends one request of a login, and follows no redirect.
func (k *cookieSigner) visit(jar *cookieJar, method string, to *url.URL, body, contentType string) (status int, err error) {
	req, err := http.NewRequestWithContext(k.c.deadline.ctx, method, to.String(), strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	k.addCookies(req.Header, method, to, "", jar.cookiesFor(to))
	resp, err := k.c.roundTrip(k.c.labelled(req, PurposeToken), false) //nolint:bodyclose // discard does
	if err != nil {
		return 0, err
	}
	discard(resp.Body)
	jar.store(to, resp.Header)
	return resp.StatusCode, nil
}

// A cookieJar gives a cookie back only to the origin that set it, whatever its Domain says.
type cookieJar struct {
	mu      sync.Mutex
	cookies []keptCookie
	logins  chan struct{}
}

type keptCookie struct {
	pair
	from    *url.URL
	path    string
	expires time.Time // zero: with the client
}

func (c keptCookie) livesAt(u *url.URL) bool {
	return sameOrigin(c.from, u) && (c.expires.IsZero() || time.Now().Before(c.expires))
}

func (j *cookieJar) turn() chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.logins == nil {
		j.logins = make(chan struct{}, 1)
	}
	return j.logins
}

func (j *cookieJar) all() []keptCookie {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.cookies)
}

func (j *cookieJar) has(u *url.URL, name string) bool {
	return slices.ContainsFunc(j.all(), func(c keptCookie) bool { return c.key == name && c.livesAt(u) })
}

func (j *cookieJar) cookiesFor(u *url.URL) (found []pair) {
	for _, c := range j.all() {
		if c.livesAt(u) && strings.HasPrefix(u.EscapedPath()+"/", strings.TrimSuffix(c.path, "/")+"/") {
			found = append(found, c.pair)
		}
	}
	return found
}

func (j *cookieJar) secrets() (values []string) {
	for _, c := range j.all() {
		if len(c.value) >= minCookieInErrors {
			values = append(values, c.value)
		}
	}
	return values
}

func (j *cookieJar) drop(unwanted func(keptCookie) bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.cookies = slices.DeleteFunc(j.cookies, unwanted)
}

func (j *cookieJar) add(cookies ...keptCookie) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, c := range cookies {
		j.cookies = append(slices.DeleteFunc(j.cookies, func(old keptCookie) bool {
			return old.key == c.key && old.path == c.path && sameOrigin(old.from, c.from)
		}), c)
	}
	j.cookies = j.cookies[max(len(j.cookies)-maxCookies, 0):]
}

func (j *cookieJar) store(from *url.URL, header http.Header) {
	for _, line := range header.Values("Set-Cookie") {
		if c, ok := parseSetCookie(from, line); ok {
			j.add(c)
		}
	}
}

// parseSetCookie keeps a value as it was written, quotes and all, which net/http does not.
func parseSetCookie(from *url.URL, line string) (c keptCookie, ok bool) {
	first, rest, _ := strings.Cut(line, ";")
	name, value, ok := strings.Cut(first, "=")
	attributes := map[string]string{}
	for attribute := range strings.SplitSeq(rest, ";") {
		key, value, _ := strings.Cut(attribute, "=")
		attributes[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
	}
	c = keptCookie{pair: pair{strings.TrimSpace(name), strings.TrimSpace(value)}, from: from, path: attributes["path"]}
	if sent := from.EscapedPath(); !strings.HasPrefix(c.path, "/") {
		c.path = cmp.Or(sent[:max(strings.LastIndexByte(sent, '/'), 0)], "/")
	}
	if seconds, err := strconv.ParseInt(attributes["max-age"], 10, 64); err == nil {
		c.expires = time.Now().Add(time.Duration(min(max(seconds, -1), 1e9)) * time.Second)
	} else {
		c.expires, _ = http.ParseTime(strings.ReplaceAll(attributes["expires"], "-", " ")) // what is no date sets no end
	}
	return c, ok && c.key != "" && !hasControl(first)
}

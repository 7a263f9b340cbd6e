package oidctest

import (
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/tools/testenv"
)

// A Browser is one person's headless Chromium. It keeps its cookies, and resolves no name but localhost.
type Browser struct{ process *process }

// A Page is where the browser came to rest.
type Page struct {
	URL, Text string
	Status    int
	// Visited has the URL of each navigation on the way, with redirects.
	Visited []string
}

// A Visit says how to answer the pages of a [Provider] and of Gitea.
type Visit struct {
	URL string `json:"url"`
	// User signs in wherever a page asks. With none, the browser stops at such a page.
	User string `json:"user"`
	// Password is [Password] by default.
	Password string `json:"password"`
	// UserCode is typed where the device flow asks for one.
	UserCode string `json:"userCode"`
	// Deny refuses consent.
	Deny bool `json:"deny"`
	// StopAt is the start of a URL that the provider redirects to. The browser does not go there, and returns it as the page's.
	StopAt string `json:"stopAt"`
	// Press names buttons or links of other pages, which are pressed wherever they show.
	Press []string `json:"press"`
}

// NewBrowser starts a browser with no cookies, which ends with the test.
func NewBrowser(t testing.TB) *Browser {
	t.Helper()
	return &Browser{startProcess(t, "browser.mjs", modules(t, "node"), testenv.Tool(t, "chromium"))}
}

// SignIn opens a URL, signs in as user if asked, and consents.
func (b *Browser) SignIn(t testing.TB, url, user string) Page {
	t.Helper()
	return b.Visit(t, Visit{URL: url, User: user})
}

// Visit opens a URL and goes on until a page asks for nothing that it can answer.
func (b *Browser) Visit(t testing.TB, visit Visit) (page Page) {
	t.Helper()
	if visit.Password == "" {
		visit.Password = Password
	}
	b.process.ask(t, "visit", visit, &page)
	return page
}

// ClearCookies makes the browser another person's, which is quicker than starting one.
func (b *Browser) ClearCookies(t testing.TB) {
	t.Helper()
	b.process.ask(t, "clearCookies", nil, nil)
}

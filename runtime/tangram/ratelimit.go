package tangram

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// rateLimited reports whether the server has refused an attempt for coming too soon, and so has not acted on it.
func (a *attempt) rateLimited() bool {
	if a.status != http.StatusForbidden {
		return a.status == http.StatusTooManyRequests
	}
	remaining, known := rateLimitValue(a.header, "remaining", "r")
	return a.header.Get("Retry-After") != "" || known && remaining == 0
}

// askedWait returns how long the server wants to be left alone, if it says.
func (a *attempt) askedWait() (time.Duration, bool) {
	if wait, ok := retryAfter(a.header); ok || !a.rateLimited() {
		return wait, ok
	}
	if remaining, _ := rateLimitValue(a.header, "remaining", "r"); remaining > 0 { // the reset is another limit's
		return 0, false
	}
	seconds, _ := rateLimitValue(a.header, "reset", "t")
	if seconds > 1e12 { // a Unix time in milliseconds
		seconds /= 1000
	}
	if seconds > 1e9 { // a Unix time
		seconds -= float64(serverTime(a.header).UnixMilli()) / 1000
	}
	return secondsToWait(seconds), seconds > 0
}

// rateLimitValue reads the header RateLimit-NAME in its usual spellings, or else NAME= or its short form in RateLimit.
func rateLimitValue(header http.Header, name, short string) (float64, bool) {
	for _, prefix := range []string{"RateLimit-", "X-RateLimit-", "X-Rate-Limit-"} {
		if n, ok := parseAmount(header.Get(prefix + name)); ok {
			return n, true
		}
	}
	for field := range strings.FieldsFuncSeq(header.Get("RateLimit"), func(c rune) bool { return c == ',' || c == ';' }) {
		if key, value, _ := strings.Cut(strings.TrimSpace(field), "="); key == name || key == short {
			return parseAmount(value)
		}
	}
	return 0, false
}

func parseAmount(text string) (float64, bool) {
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil && n >= 0
}

func retryAfter(header http.Header) (time.Duration, bool) {
	text := header.Get("Retry-After")
	if seconds, ok := parseAmount(text); ok {
		return secondsToWait(seconds), true
	}
	then, err := http.ParseTime(text)
	return max(then.Sub(serverTime(header)), 0), err == nil
}

// serverTime prefers the server's clock, which may differ from ours.
func serverTime(header http.Header) time.Time {
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
}

func secondsToWait(seconds float64) time.Duration {
	return time.Duration(min(max(seconds, 0), 1e6) * float64(time.Second))
}

// noteRateLimit makes the error of a call that ends at a rate limit say when that is lifted.
func (a *attempt) noteRateLimit(err error) error {
	var api *APIError
	if wait, _ := a.askedWait(); wait > 0 && a.rateLimited() && errors.As(err, &api) {
		api.Message += fmt.Sprintf("; the rate limit is lifted in %.0f s", math.Ceil(wait.Seconds()))
	}
	return err
}

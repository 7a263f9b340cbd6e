package tangram

import (
	"fmt"
	"reflect"
	"strings"
	"time"
)

// formatTime writes RFC 3339, with as many fractional digits as t needs.
func formatTime(t time.Time) (string, error) {
	if _, offset := t.Zone(); offset%60 != 0 {
		t = t.UTC() // the format has no place for the seconds of an offset
	}
	if year := t.Year(); year < 0 || year > 9999 {
		return "", fmt.Errorf("the year %d is outside 0 to 9999, the range of RFC 3339", year)
	}
	return t.Format(time.RFC3339Nano), nil
}

// parseTime reads RFC 3339 and what servers send in its place: an offset with
// no colon, no zone (taken as UTC), a space for the T, no seconds, no time.
func parseTime(text []byte) (time.Time, bool) {
	var t time.Time
	if t.UnmarshalText(text) == nil {
		return t, true
	}
	s := strings.TrimSuffix(strings.ToUpper(string(text)), " UTC")
	if n := len(time.DateOnly); len(s) > n && (s[n] == ' ' || s[n] == 'T') {
		s = s[:n] + "T" + strings.Replace(s[n+1:], " ", "", 1)
	}
	for _, clock := range [...]string{"T15:04:05", "", "T15:04"} {
		for _, zone := range [...]string{"", "Z0700", "Z07:00", "Z07"} {
			if t, err := time.Parse(time.DateOnly+clock+zone, s); err == nil {
				return t, true
			}
		}
	}
	return time.Time{}, false
}

func setTime(v reflect.Value, text []byte) (ok bool) {
	*v.Addr().Interface().(*time.Time), ok = parseTime(text)
	return ok
}

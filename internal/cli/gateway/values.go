package gateway

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/tangram-gen/tangram-gen/internal/cli/console"
)

const day = 24 * time.Hour

// A span is a flag's length of time: 90s, 15m, 12h, 30d, or a number of seconds.
type span time.Duration

func spanFlag(category, name string, usual time.Duration, usage string) cli.Flag {
	return &cli.GenericFlag{Category: category, Name: name, Value: (*span)(&usual), Usage: usage}
}

func (s *session) span(name string) time.Duration { return time.Duration(*s.Generic(name).(*span)) }

func (s *span) Set(text string) error {
	d, err := time.ParseDuration(text)
	number, days := strings.CutSuffix(text, "d")
	if n, notNumber := strconv.ParseFloat(number, 64); notNumber == nil && n >= 0 && n <= math.MaxInt32 && (!days || n <= 36500) {
		if d, err = time.Duration(n*float64(time.Second)), nil; days {
			d = time.Duration(n * float64(day))
		}
	}
	if err != nil || d < 0 {
		return errors.New("write a time such as 90s, 15m, 12h or 30d")
	}
	*s = span(d)
	return nil
}

func (s *span) String() string {
	for _, unit := range []struct {
		size   time.Duration
		letter string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d := time.Duration(*s); d > 0 && d%unit.size == 0 {
			return strconv.FormatInt(int64(d/unit.size), 10) + unit.letter
		}
	}
	return time.Duration(*s).String()
}

// pairs reads a flag whose values are a name, a separator and a value. Its error quotes neither, which may be a secret.
func (s *session) pairs(flag, separator, form string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range s.StringSlice(flag) {
		name, value, ok := strings.Cut(pair, separator)
		if _, twice := pairs[strings.TrimSpace(name)]; !ok || twice {
			return nil, console.InvalidArguments("--%s is %s, with each name once", flag, form)
		}
		pairs[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return pairs, nil
}

func checkSubject(subject string) error {
	odd := func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }
	if subject == "" || len(subject) > 128 || !utf8.ValidString(subject) || strings.ContainsFunc(subject, odd) {
		return console.InvalidArguments("a subject is a name of up to 128 bytes without spaces, such as agent or ci@example.org")
	}
	return nil
}

func local(t time.Time) string { return t.Local().Format(time.DateTime) }

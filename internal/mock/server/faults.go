package server

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/mock/wire"
)

// Faults are what goes wrong with a share of the calls. The zero value has none.
type Faults struct {
	outcomes   []outcome // of which a call meets at most one
	delay      time.Duration
	delayShare float64
}

type outcome struct {
	status int // 0 drops the connection
	share  float64
}

const usualShare, usualDelay = 0.1, time.Second

var statusOfFault = map[string]int{"rate-limit": http.StatusTooManyRequests, "error": http.StatusServiceUnavailable, "drop": 0}

// ParseFaults reads a list such as "rate-limit=0.1,error=5%,502=0.01,drop=0.01,delay=0.2:500ms".
// A bare share is split among the four kinds, and a bare kind meets a tenth of the calls.
func ParseFaults(text string) (f Faults, err error) {
	if share, err := parseShare(text); err == nil {
		text = fmt.Sprintf("rate-limit=%g,error=%[1]g,drop=%[1]g,delay=%[1]g", share/4)
	}
	total := 0.0
	for item := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == ' ' }) {
		kind, value, given := strings.Cut(item, "=")
		if !given {
			value = fmt.Sprint(usualShare)
		}
		status, known := statusOfFault[kind]
		if code, _ := strconv.Atoi(kind); code >= 400 && code <= 599 {
			status, known = code, true
		}
		var share float64
		switch {
		case kind == "delay":
			f.delayShare, f.delay, err = parseDelay(value)
		case known:
			share, err = parseShare(value)
			f.outcomes, total = append(f.outcomes, outcome{status, share}), total+share
		default:
			return f, fmt.Errorf("%q is no fault; use rate-limit, error, delay, drop or a status from 400 to 599, as in rate-limit=0.1,drop=0.05", kind)
		}
		if err != nil {
			return f, fmt.Errorf("%s: %w", kind, err)
		}
	}
	if total > 1+1e-9 {
		return f, fmt.Errorf("the shares of errors and drops add up to %.3g, and a call meets only one; keep them within 1", total)
	}
	return f, nil
}

func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	share, err := strconv.ParseFloat(number, 64)
	if percent {
		share /= 100
	}
	if err == nil && share >= 0 && share <= 1 {
		return share, nil
	}
	return 0, fmt.Errorf("%q is not a share from 0 to 1, such as 0.1 or 10%%", text)
}

// parseDelay reads SHARE, DURATION or SHARE:DURATION.
func parseDelay(text string) (share float64, delay time.Duration, err error) {
	if share, err := parseShare(text); err == nil {
		return share, usualDelay, nil
	}
	shareText, length, both := strings.Cut(text, ":")
	if !both {
		shareText, length = "1", text
	}
	if delay, err = time.ParseDuration(length); err != nil || delay < 0 {
		return 0, 0, fmt.Errorf("%q is not a share or a duration, as in 0.2, 500ms or 0.2:500ms", text)
	}
	share, err = parseShare(shareText)
	return share, delay, err
}

// A fault is what goes wrong with one call. It comes before the call has any effect.
type fault struct {
	delay  time.Duration
	status int
	drops  bool
}

// faultFor goes by how many calls the binding has had, so calls of others change nothing.
func (s *Server) faultFor(call *wire.Call) (f fault) {
	faults := s.options.Faults
	if len(faults.outcomes) == 0 && faults.delayShare == 0 {
		return f
	}
	count, _ := s.counts.LoadOrStore(call.Binding, new(atomic.Uint64))
	random := s.faker.Rand(fmt.Sprint(count.(*atomic.Uint64).Add(1), " fault ", call.Binding.ID))
	if random.Float64() < faults.delayShare {
		f.delay = faults.delay
	}
	draw := random.Float64()
	for _, o := range faults.outcomes {
		if draw -= o.share; draw < 0 {
			f.status, f.drops = o.status, o.status == 0
			break
		}
	}
	return f
}

// hinder waits out the delay, and reports whether the call is to get no answer.
func (f fault) hinder(ctx context.Context) bool {
	if f.delay > 0 {
		select {
		case <-time.After(f.delay):
		case <-ctx.Done():
			return true
		}
	}
	return f.drops
}

func (f fault) answer() *wire.Answer {
	answer := &wire.Answer{Status: f.status, Message: http.StatusText(f.status) + ": a fault that the mock was told to inject"}
	if f.status == http.StatusTooManyRequests {
		answer.Header = http.Header{"Retry-After": {"1"}}
	}
	return answer
}

// drop closes the connection. A writer that has none gets a 502, as from a proxy that lost its own.
func drop(w http.ResponseWriter) {
	if connection, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = connection.Close()
	} else {
		w.WriteHeader(http.StatusBadGateway)
	}
}

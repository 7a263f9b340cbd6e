package store

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An AuditQuery picks lines. Its zero fields pick all.
type AuditQuery struct {
	Subject, Connection, Action string
	Outcome                     Outcome
	Since, Until                time.Time // the first is included, and the second is not
	Before                      int64     // only lines with lower numbers; for the next page, give the last number of this one
}

// bounds returns the times in microseconds, of which the first is included.
func (q AuditQuery) bounds() (since, until int64) {
	since, until = math.MinInt64, math.MaxInt64
	if !q.Since.IsZero() {
		since = q.Since.UnixMicro()
	}
	if !q.Until.IsZero() {
		until = q.Until.UnixMicro()
	}
	return since, until
}

// each visits the lines that q picks, the newest first, until visit returns false.
func (sum summary) each(ctx context.Context, q AuditQuery, visit func(b *block, i int) bool) error {
	last := sum.newest
	if q.Before > 0 {
		last = min(last, q.Before-1)
	}
	since, _ := q.bounds()
	for first := blockOf(last); last > 0 && first >= blockOf(sum.oldest); first -= blockLines {
		b, err := sum.block(ctx, first)
		if err != nil || !b.each(q, int(min(last-first, blockLines-1)), int(max(sum.oldest-first, 0)), visit) {
			return err
		}
		if latest := slices.Max(b.At); !sum.keeps(first) && latest > 0 && latest+lateCommit.Microseconds() < since {
			break // all the rest would have to be read, and is older still
		}
	}
	return nil
}

// each goes down from one index to another, and reports whether visit wants more.
func (b *block) each(q AuditQuery, from, to int, visit func(b *block, i int) bool) bool {
	subject, connection, action := slices.Index(b.Names, q.Subject), slices.Index(b.Names, q.Connection), slices.Index(b.Names, q.Action)
	if min(subject, connection, action) < 0 {
		return true
	}
	outcome := q.Outcome.code()
	since, until := q.bounds()
	for i := from; i >= to; i-- {
		picked := b.Outcome[i] != 0 && (outcome == 0 || b.Outcome[i] == outcome) && since <= b.At[i] && b.At[i] < until &&
			(subject == 0 || int(b.Subject[i]) == subject) && (connection == 0 || int(b.Connection[i]) == connection) && (action == 0 || int(b.Action[i]) == action)
		if picked && !visit(b, i) {
			return false
		}
	}
	return true
}

// AuditEntries yields all the lines that q picks, the newest first, and holds only a few at a time. An error is the last that it yields.
func (s *Store) AuditEntries(ctx context.Context, q AuditQuery) iter.Seq2[Entry, error] {
	return s.entries(ctx, q, 1000)
}

// AuditPage returns the newest lines that q picks, at most limit of them, the newest first.
func (s *Store) AuditPage(ctx context.Context, q AuditQuery, limit int) ([]Entry, error) {
	page := []Entry{}
	for e, err := range s.entries(ctx, q, min(limit, 1000)) {
		if err != nil {
			return nil, err
		}
		if page = append(page, e); len(page) >= limit {
			break
		}
	}
	return page, nil
}

func (s *Store) entries(ctx context.Context, q AuditQuery, atOnce int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		sum, err := s.summarize(ctx)
		for q := q; err == nil; {
			var numbers []string
			err = sum.each(ctx, q, func(b *block, i int) bool {
				q.Before = b.First + int64(i)
				numbers = append(numbers, strconv.FormatInt(q.Before, 10))
				return len(numbers) < atOnce
			})
			if err != nil {
				break
			} else if len(numbers) == 0 {
				return
			}
			var found []Entry
			found, err = all(ctx, s, scanEntry, selectEntries+"WHERE number IN ("+strings.Join(numbers, ",")+") ORDER BY number DESC")
			for _, e := range found {
				if !yield(e, nil) {
					return
				}
			}
		}
		yield(Entry{}, err)
	}
}

// AuditLines returns the last lines that q picks, at most limit of them, the oldest first.
func (s *Store) AuditLines(ctx context.Context, q AuditQuery, limit int) ([]json.RawMessage, error) {
	page, err := s.AuditPage(ctx, q, limit)
	lines := make([]json.RawMessage, len(page))
	for i, e := range page {
		lines[len(page)-1-i] = e.Line
	}
	return lines, err
}

// Counts are of calls, and not of decisions. Calls includes the other two.
type Counts struct {
	Calls    int `json:"calls"`
	Refusals int `json:"refusals"`
	Failures int `json:"failures"`
}

func (c *Counts) add(o Outcome) {
	switch o {
	case Decided:
		return
	case Refused:
		c.Refusals++
	case Failed:
		c.Failures++
	}
	c.Calls++
}

// A Bucket has the counts of one stretch of time.
type Bucket struct {
	Start time.Time `json:"start"`
	Counts
}

// CountAudit cuts the time from q.Since to q.Until into n equal buckets, and counts in each the calls that q picks.
// Without Since it starts at the log's first line, and without Until it ends now.
func (s *Store) CountAudit(ctx context.Context, q AuditQuery, n int) ([]Bucket, error) {
	sum, err := s.summarize(ctx)
	if err != nil {
		return nil, err
	} else if n < 1 {
		return nil, errors.New("there must be a bucket")
	}
	if q.Until.IsZero() {
		q.Until = time.UnixMicro(now() + 1)
	}
	if q.Since.IsZero() {
		if q.Since = time.UnixMicro(sum.oldestAt); sum.newest == 0 {
			q.Since = q.Until.Add(-day)
		}
	}
	start := q.Since.UnixMicro()
	width := max((q.Until.UnixMicro()-start+int64(n)-1)/int64(n), 1)
	buckets := make([]Bucket, n)
	for i := range buckets {
		buckets[i].Start = time.UnixMicro(start + int64(i)*width).UTC()
	}
	err = sum.each(ctx, q, func(b *block, i int) bool {
		buckets[(b.At[i]-start)/width].add(outcomes[b.Outcome[i]])
		return true
	})
	return buckets, err
}

package store

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The audit table has no index but its key, so that a call writes as little as it can. Whoever reads
// the log summarizes it in blocks instead, which are stored, kept in memory and scanned for each query.

// blockLines is how many numbers of the log a block covers.
const blockLines = 4096

// How long a summary may be out of date.
const (
	lateCommit  = time.Minute   // in PostgreSQL, a line can be committed after one with a higher number
	lateOutcome = 2 * time.Hour // a mutation's line is changed when it ends
)

// A block has, for each of its numbers, what a query can ask about that line. Once shared, it does not change.
type block struct {
	First   int64
	ReadAt  int64 // when its lines were last read
	Settled bool  // no line of it can come or change any more
	FullAt  int64 // when it was first read with a later line in the log, or 0

	Names                              []string // which the columns index
	Subject, Connection, Action, Grant []uint16
	Outcome                            []uint8 // indexes outcomes; 0 where there is no line
	At                                 []int64
}

func newBlock(first int64) *block {
	column := func() []uint16 { return make([]uint16, blockLines) }
	return &block{
		First: first, Names: []string{""}, Subject: column(), Connection: column(), Action: column(), Grant: column(),
		Outcome: make([]uint8, blockLines), At: make([]int64, blockLines),
	}
}

func (b *block) clone() *block {
	c := *b
	c.Names, c.Outcome, c.At = slices.Clone(b.Names), slices.Clone(b.Outcome), slices.Clone(b.At)
	c.Subject, c.Connection, c.Action, c.Grant = slices.Clone(b.Subject), slices.Clone(b.Connection), slices.Clone(b.Action), slices.Clone(b.Grant)
	return &c
}

// unsettled returns the numbers, within a span, of the lines that may have come or changed since the block was read.
func (b *block) unsettled(within span) (numbers []string) {
	filling := b.FullAt == 0 || b.ReadAt-b.FullAt < lateCommit.Microseconds()
	for i, code := range b.Outcome {
		open := code == 0 && filling || code == unknownCode && b.ReadAt-b.At[i] < lateOutcome.Microseconds()
		if number := b.First + int64(i); open && within.oldest <= number && number <= within.newest {
			numbers = append(numbers, strconv.FormatInt(number, 10))
		}
	}
	return numbers
}

// A span is the numbers of the first and the last line of the log.
type span struct{ oldest, newest, oldestAt int64 }

// auditSpan returns [ErrNotFound] for an empty log.
func (s *Store) auditSpan(ctx context.Context) (span, error) {
	scan := func(row scanner, sp *span) error { return row.Scan(&sp.oldest, &sp.oldestAt, &sp.newest) }
	return one(ctx, s, scan, "SELECT number, written_at, (SELECT MAX(number) FROM audit) FROM audit ORDER BY number LIMIT 1")
}

// refresh returns the block with what has been written since it was read, and stores it if it is full and worth that.
func (s *Store) refresh(ctx context.Context, old *block, within span) (*block, error) {
	if old.Settled {
		return old, nil
	}
	numbers, fills := old.unsettled(within), old.FullAt == 0 && within.newest >= old.First+blockLines
	if len(numbers) == 0 && !fills && old.FullAt == 0 {
		return old, nil
	}
	b := old.clone()
	if b.ReadAt = now(); fills {
		b.FullAt = b.ReadAt
	}
	if err := s.readLines(ctx, b, numbers); err != nil {
		return nil, err
	}
	if b.Settled = b.FullAt != 0 && within.newest >= b.First+blockLines && len(b.unsettled(within)) == 0; fills || b.Settled {
		var packed bytes.Buffer
		_ = gob.NewEncoder(&packed).Encode(b) // it is plain data
		// If this fails, the next reader only has more to do.
		_, _ = s.exec(ctx, "INSERT INTO audit_blocks VALUES ($1, $2) ON CONFLICT (first_line) DO UPDATE SET block = $2", b.First, packed.Bytes())
	}
	return b, nil
}

func (s *Store) readLines(ctx context.Context, b *block, numbers []string) error {
	if len(numbers) == 0 {
		return nil
	}
	indexes := map[string]uint16{}
	for i, name := range b.Names {
		indexes[name] = uint16(i) //nolint:gosec // a block has at most four names for a line
	}
	indexOf := func(name string) uint16 {
		if _, known := indexes[name]; !known {
			indexes[name], b.Names = uint16(len(b.Names)), append(b.Names, name) //nolint:gosec // as above
		}
		return indexes[name]
	}
	which := "IN (" + strings.Join(numbers, ",") + ")"
	if len(numbers) > blockLines/2 {
		which = "BETWEEN " + numbers[0] + " AND " + numbers[len(numbers)-1]
	}
	_, err := all(ctx, s, func(row scanner, _ *struct{}) error {
		var e Entry
		if err := scanEntry(row, &e); err != nil {
			return err
		}
		i := e.Number - b.First
		b.Subject[i], b.Connection[i], b.Action[i], b.Grant[i] = indexOf(e.Subject), indexOf(e.Connection), indexOf(e.Action), indexOf(e.Grant)
		b.Outcome[i], b.At[i] = e.Outcome.code(), e.Time.UnixMicro()
		return nil
	}, selectEntries+"WHERE number "+which)
	return err
}

// storedBlock returns an empty one if there is none that can be read.
func (s *Store) storedBlock(ctx context.Context, first int64) (*block, error) {
	packed, err := one(ctx, s, scanValue[[]byte], "SELECT block FROM audit_blocks WHERE first_line = $1", first)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if b := new(block); err == nil && gob.NewDecoder(bytes.NewReader(packed)).Decode(b) == nil {
		return b, nil
	}
	return newBlock(first), nil
}

// cachedBlocks is how many of the newest blocks are kept in memory, at about 70 KB each.
const cachedBlocks = 1024

// A blockCache has the blocks that this process has read, by their first numbers.
type blockCache struct {
	mu     sync.Mutex
	blocks map[int64]*block
	span   // of the log when it was last looked at
}

func blockOf(number int64) int64 { return number - number%blockLines }

// keeps reports whether a block is among the newest.
func (sp span) keeps(first int64) bool { return first > sp.newest-cachedBlocks*blockLines }

// trim drops the blocks that a log of that span has no use for.
func (c *blockCache) trim(to span) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// SQLite numbers lines from 1 again once all have been pruned.
	b, same := c.blocks[blockOf(to.oldest)], c.oldest == to.oldest && c.oldestAt == to.oldestAt
	if !same && (b == nil || b.At[to.oldest-b.First] != to.oldestAt) {
		c.blocks = map[int64]*block{}
	}
	maps.DeleteFunc(c.blocks, func(first int64, _ *block) bool { return first < blockOf(to.oldest) || !to.keeps(first) })
	c.span = to
}

// A summary reads the log as far as it went at one moment.
type summary struct {
	span
	store *Store
}

// summarize returns one whose newest is 0 for an empty log.
func (s *Store) summarize(ctx context.Context) (summary, error) {
	within, err := s.auditSpan(ctx)
	if errors.Is(err, ErrNotFound) {
		return summary{store: s}, nil
	} else if err == nil {
		s.blocks.trim(within)
	}
	return summary{within, s}, err
}

// block returns the one that starts at a number, up to date.
func (sum summary) block(ctx context.Context, first int64) (b *block, err error) {
	cache := &sum.store.blocks
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if b = cache.blocks[first]; b == nil {
		if b, err = sum.store.storedBlock(ctx, first); err != nil {
			return nil, err
		}
	}
	if b, err = sum.store.refresh(ctx, b, sum.span); err == nil && sum.keeps(first) {
		cache.blocks[first] = b
	}
	return b, err
}

// IndexAudit reads the summary of the log into memory, as queries otherwise do when they need it.
// Where no gateway has stored that, it takes some seconds for each million lines.
func (s *Store) IndexAudit(ctx context.Context) error {
	sum, err := s.summarize(ctx)
	for first := blockOf(sum.newest); err == nil && sum.newest > 0 && first >= blockOf(sum.oldest) && sum.keeps(first); first -= blockLines {
		_, err = sum.block(ctx, first)
	}
	return err
}

// storeBlocks stores the full blocks that are not stored yet, and keeps none in memory, so that a reader starts quickly.
func (s *Store) storeBlocks(ctx context.Context) error {
	within, err := s.auditSpan(ctx)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	stored, err := all(ctx, s, scanValue[int64], "SELECT first_line FROM audit_blocks ORDER BY first_line")
	for first := blockOf(within.oldest); err == nil && first+blockLines <= within.newest; first += blockLines {
		if _, known := slices.BinarySearch(stored, first); !known {
			began := time.Now()
			_, err = s.refresh(ctx, newBlock(first), within)
			select { // calls get most of the machine
			case <-time.After(4 * time.Since(began)):
			case <-ctx.Done():
			}
		}
	}
	return err
}

// pruneAudit deletes some of the lines from before a time, with the blocks that had them, and returns how many.
func (s *Store) pruneAudit(ctx context.Context, before int64) (n int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		if n = t.exec("DELETE FROM audit WHERE written_at < $1 AND number IN (SELECT number FROM audit ORDER BY number LIMIT 5000)", before); n > 0 {
			t.exec("DELETE FROM audit_blocks WHERE first_line < COALESCE((SELECT MIN(number) FROM audit), first_line + 1)")
		}
		return nil
	})
	return n, err
}

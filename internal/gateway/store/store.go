// Package store is the gateway's state, in SQLite or PostgreSQL. Whatever must
// happen once happens in one of its transactions, so replicas need no other
// agreement. It holds no secret that is not sealed.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // registers the driver
)

// operationTimeout bounds an operation, so that a store which hangs counts as down.
const operationTimeout = 10 * time.Second

// ErrNotFound says that no record has the given name or id.
var ErrNotFound = errors.New("not found")

// A Store is safe for concurrent use, also by several processes.
type Store struct {
	// SQLite has one writer, for which it is cheaper to queue here than on the file's lock.
	reads, writes *sql.DB
	postgres      bool
	files         []string

	revision  *sql.Stmt // every request runs it; only for SQLite
	revisions batcher[struct{}, int64]
	lines     batcher[Line, struct{}]
	blocks    blockCache

	writeFailure atomic.Pointer[error] // see [Store.WriteFailure]
}

// IsURL reports whether a location names PostgreSQL and not an SQLite file.
func IsURL(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// Open opens the store at an SQLite file's path or a PostgreSQL URL, and makes
// or updates its tables. Its errors do not quote a URL, which may hold a password.
func Open(ctx context.Context, location string) (*Store, error) {
	s := &Store{postgres: IsURL(location)}
	s.revisions.flush, s.lines.flush = s.readRevision, s.insertLines
	open := s.openSQLite
	if s.postgres {
		open = s.openPostgres
	}
	if err := open(location); err != nil {
		return nil, err
	}
	err := s.migrate(ctx, migrations)
	if err == nil && !s.postgres {
		s.revision, err = s.reads.PrepareContext(ctx, selectRevision)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// openPostgres keeps nothing in a session: no setting, named statement, lock or listener.
// A pooler such as PgBouncer may therefore give each transaction another connection.
func (s *Store) openPostgres(location string) error {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		return errors.New("the URL cannot be read; write postgres://USER@HOST/DATABASE")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	s.reads = pooled(stdlib.OpenDB(*config), 16)
	s.writes = s.reads
	return nil
}

func (s *Store) openSQLite(location string) error {
	if strings.Contains(location, "://") {
		return errors.New("it is neither a file nor a postgres:// URL")
	}
	path, err := filepath.Abs(location)
	if err != nil {
		return err
	}
	if err := createPrivate(path); err != nil {
		return err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // SQLite keeps its journal beside the file itself
		s.files = []string{resolved, resolved + "-wal", resolved + "-shm"}
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	source := file.String() + "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)"
	reads, readErr := sql.Open("sqlite", source)
	writes, writeErr := sql.Open("sqlite", source)
	if err := errors.Join(readErr, writeErr); err != nil {
		return err
	}
	s.reads, s.writes = pooled(reads, 4), pooled(writes, 1)
	// Changing the journal does not wait for another process that is opening the same new file.
	for end := time.Now().Add(operationTimeout); ; time.Sleep(10 * time.Millisecond) {
		_, err = s.writes.Exec("PRAGMA journal_mode = WAL")
		if err == nil {
			return nil
		} else if !strings.Contains(err.Error(), "SQLITE_BUSY") || time.Now().After(end) {
			return errors.Join(fmt.Errorf("%s: %w", path, err), s.Close())
		}
	}
}

// createPrivate makes the file for its owner alone, as SQLite then makes its journal. It never
// opens one that exists, since closing it would drop the locks that this process holds on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

func pooled(db *sql.DB, size int) *sql.DB {
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

// Files returns the paths of an SQLite store and its journal, or nil.
func (s *Store) Files() []string { return s.files }

// Close releases the store.
func (s *Store) Close() error { return errors.Join(s.reads.Close(), s.writes.Close()) }

// A tx is a transaction whose first failure skips the rest of it.
type tx struct {
	ctx context.Context
	sql *sql.Tx
	err error
}

// exec returns how many rows a statement changed.
func (t *tx) exec(query string, args ...any) (n int64) {
	if t.err != nil {
		return 0
	}
	result, err := t.sql.ExecContext(t.ctx, query, args...)
	t.err = err
	if err == nil {
		n, t.err = result.RowsAffected()
	}
	return n
}

// get reads one value, and reports whether there was a row.
func (t *tx) get(into any, query string, args ...any) bool {
	return t.row(func(row scanner) error { return row.Scan(into) }, query, args...)
}

// row reads one row, and reports whether there was one.
func (t *tx) row(scan func(scanner) error, query string, args ...any) bool {
	if t.err != nil {
		return false
	}
	err := scan(t.sql.QueryRowContext(t.ctx, query, args...))
	if !errors.Is(err, sql.ErrNoRows) {
		t.err = err
	}
	return err == nil
}

// transactionSettings begin each write to PostgreSQL. What is acknowledged
// must be durable, and a replica that hangs must not keep its locks.
const transactionSettings = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
	SET LOCAL synchronous_commit = on; SET LOCAL idle_in_transaction_session_timeout = '30s'`

// write commits what change does, unless that or a statement fails. A caller
// that gives up does not interrupt it, so the error says what became of it.
func (s *Store) write(ctx context.Context, change func(*tx) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), operationTimeout)
	defer cancel()
	begun, err := s.writes.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = begun.Rollback() }() // nothing, after a commit
	t := &tx{ctx: ctx, sql: begun}
	if s.postgres {
		t.exec(transactionSettings)
	}
	if err = change(t); t.err != nil {
		return t.err
	} else if err != nil {
		return err
	}
	return begun.Commit()
}

// exec runs one statement, and returns how many rows it changed.
func (s *Store) exec(ctx context.Context, query string, args ...any) (n int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		n = t.exec(query, args...)
		return nil
	})
	return n, err
}

type scanner interface{ Scan(into ...any) error }

// all returns what scan makes of each row of a query.
func all[T any](ctx context.Context, s *Store, scan func(scanner, *T) error, query string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, operationTimeout)
	defer cancel()
	rows, err := s.reads.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	found := []T{}
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		found = append(found, item)
	}
	return found, rows.Err()
}

// one is like all, for a query with one row or none, which is [ErrNotFound].
func one[T any](ctx context.Context, s *Store, scan func(scanner, *T) error, query string, args ...any) (item T, err error) {
	found, err := all(ctx, s, scan, query, args...)
	if err != nil {
		return item, err
	} else if len(found) == 0 {
		return item, ErrNotFound
	}
	return found[0], nil
}

func scanValue[T any](row scanner, into *T) error { return row.Scan(into) }

// Times are stored as microseconds since 1970, with 0 for none.
func now() int64 { return time.Now().UnixMicro() }

type timestamp time.Time

func (m *timestamp) Scan(value any) error {
	if micros, _ := value.(int64); micros != 0 {
		*m = timestamp(time.UnixMicro(micros).UTC())
	}
	return nil
}

// A batcher lets concurrent callers share one round trip to the database. A caller
// only ever joins a batch that has not begun, so it never gets a stale answer.
type batcher[T, R any] struct {
	flush func([]T) (R, error)

	mu      sync.Mutex
	next    *batch[T, R]
	running bool
}

type batch[T, R any] struct {
	items  []T
	done   chan struct{}
	result R
	err    error
}

func (b *batcher[T, R]) do(ctx context.Context, item T) (result R, err error) {
	b.mu.Lock()
	if b.next == nil {
		b.next = &batch[T, R]{done: make(chan struct{})}
	}
	joined := b.next
	joined.items = append(joined.items, item)
	if !b.running {
		b.running = true
		go b.run()
	}
	b.mu.Unlock()
	select {
	case <-joined.done:
		return joined.result, joined.err
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (b *batcher[T, R]) run() {
	for {
		// A new goroutine runs ahead of those that are ready, and would leave without them.
		// Unlike a pause, yielding does not hold up a lone caller.
		runtime.Gosched()
		b.mu.Lock()
		t := b.next
		b.next, b.running = nil, t != nil
		b.mu.Unlock()
		if t == nil {
			return
		}
		t.result, t.err = b.flush(t.items)
		close(t.done)
	}
}

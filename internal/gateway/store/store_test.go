package store

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tangram-gen/tangram-gen/internal/gateway/store/storetest"
	"github.com/tangram-gen/tangram-gen/internal/tools/postgrestest"
)

// The tests of internal/gateway use the rest of the store, on both databases.

func TestMigrations(t *testing.T) {
	storetest.Each(t, map[string]func(*testing.T, string){"run once, whole and in order": func(t *testing.T, location string) {
		var opening sync.WaitGroup
		for range 4 {
			opening.Go(func() {
				if s, err := Open(t.Context(), location); err != nil || s.Close() != nil {
					t.Errorf("opening beside others: %v", err)
				}
			})
		}
		opening.Wait()
		s, err := Open(t.Context(), location)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		next := append(slices.Clone(migrations), "UPDATE revision SET number = number + 10")
		if s.migrate(t.Context(), append(slices.Clone(next), "not SQL")) == nil {
			t.Error("a bad migration passed")
		}
		for range 2 {
			err := s.migrate(t.Context(), next)
			if revision, _ := s.Revision(t.Context()); err != nil || revision != 11 {
				t.Errorf("revision %d, %v", revision, err)
			}
		}
		if _, err := Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "use a newer") {
			t.Errorf("opening a newer store: %v", err)
		}
	}})
}

func TestTheSecondVersionIsMigrated(t *testing.T) {
	upgrade := func(t *testing.T, location, rows string) *Store {
		old := &Store{postgres: IsURL(location)}
		open := old.openSQLite
		if old.postgres {
			open = old.openPostgres
		}
		if err := open(location); err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(old.migrate(t.Context(), migrations[:2]), old.Close()); err != nil {
			t.Fatal(err)
		}
		storetest.Exec(t, location, "INSERT INTO connections VALUES ('shop', 'c', 'c', '{}', 1);"+rows)
		s, err := Open(t.Context(), location)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { s.Close() })
		return s
	}
	keysMade := func(t *testing.T, s *Store) (made int) {
		for range 2 {
			if err := s.FirstKeys(t.Context(), func() error { made++; return nil }); err != nil {
				t.Fatal(err)
			}
		}
		return made
	}
	storetest.Each(t, map[string]func(*testing.T, string){
		"one with only a connection had no keys": func(t *testing.T, location string) {
			if made := keysMade(t, upgrade(t, location, "")); made != 1 {
				t.Errorf("keys were made %d times", made)
			}
		},
		"one with a grant had keys": func(t *testing.T, location string) {
			if made := keysMade(t, upgrade(t, location, "INSERT INTO grants VALUES ('g', 'agent', 'shop', 1, 0, '{}')")); made != 0 {
				t.Errorf("keys were made %d times", made)
			}
		},
		"its connections take accounts": func(t *testing.T, location string) {
			s := upgrade(t, location, "")
			put := s.PutAccount(t.Context(), Account{Connection: "shop", Subject: "alice", Place: "p", Sealed: []byte("x")})
			a, err := s.Account(t.Context(), "shop", "alice")
			if errors.Join(put, err) != nil || string(a.Sealed) != "x" {
				t.Errorf("%+v, %v, %v", a, put, err)
			}
		},
		"its events are known bodies": func(t *testing.T, location string) {
			s := upgrade(t, location, "INSERT INTO events VALUES ('shop', 1, 'digest', 'star', 1, '{}')")
			added := s.AddEvent(t.Context(), "shop", Delivery{Key: "another", Type: "star", Payload: []byte("{}"), BodyDigest: "digest"})
			events, err := s.Events(t.Context(), "shop", 0, 10)
			if errors.Join(added, err) != nil || len(events) != 2 || events[0].Repeat || !events[1].Repeat {
				t.Errorf("%+v, %v, %v", events, added, err)
			}
		},
	})
}

func TestWritesOverrideTheRolesSettings(t *testing.T) {
	server := postgrestest.Start(t)
	storetest.Exec(t, server.URL("postgres"), "ALTER ROLE test SET synchronous_commit = off; ALTER ROLE test SET default_transaction_isolation = serializable")
	s, err := Open(t.Context(), postgrestest.PgBouncer(t, server, "test")+"&user=test")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var settings string
	err = s.write(t.Context(), func(t *tx) error {
		t.exec("ALTER TABLE audit ADD CHECK (current_setting('synchronous_commit') = 'on')")
		t.get(&settings, `SELECT concat_ws(', ', current_setting('synchronous_commit'),
			current_setting('transaction_isolation'), current_setting('idle_in_transaction_session_timeout'))`)
		return nil
	})
	if err = errors.Join(err, s.Audit(t.Context(), Line{JSON: "{}"})); err != nil || settings != "on, read committed, 30s" {
		t.Errorf("%s, %v", settings, err)
	}
}

func TestABadURLIsNotQuoted(t *testing.T) {
	if _, err := Open(t.Context(), "postgres://user:hunter2@[bad/db"); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Error(err)
	}
}

package database

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tangram-gen/tangram-gen/internal/app/process"
)

const (
	createLedger = "create table if not exists _tangram_app_migrations" +
		" (version int primary key, checksum text not null, applied_at timestamptz not null default now())"
	readLedger  = "select version, checksum from _tangram_app_migrations"
	addToLedger = "reset all; insert into _tangram_app_migrations (version, checksum) values (%d, '%s')" // a dump clears the search path

	countCommitsSince = "select count(*) from generate_series(%s + 1, txid_current() - 1) as id where txid_status(id) = 'committed'"
)

type migration struct {
	version  int64
	file     string
	checksum string
}

// Migrate applies the migrations that the package at root has and the ledger
// lacks, each in a transaction. It applies none if an earlier one has changed.
func (d *Database) Migrate(ctx context.Context, root string) error {
	dir := filepath.Join(root, "manifests", "deployment", "migrations", "main")
	migrations, err := readMigrations(dir)
	if err != nil {
		return err
	}
	ledger, err := process.Run(ctx, d.psql(name, "-c", createLedger, "-c", readLedger))
	if err != nil {
		return fmt.Errorf("the record of migrations cannot be read: %w", err)
	}
	applied := map[string]string{}
	for row := range strings.FieldsSeq(ledger) {
		version, checksum, _ := strings.Cut(row, "|")
		applied[version] = checksum
	}
	var pending []migration
	for _, m := range migrations {
		if checksum, done := applied[strconv.FormatInt(m.version, 10)]; !done {
			pending = append(pending, m)
		} else if checksum != m.checksum {
			return fmt.Errorf("the migration %s has changed since it was applied; undo the change and add a new migration, or remove %s to start without data", m.file, d.opts.Data)
		}
	}
	for _, m := range pending {
		if err := d.apply(ctx, dir, m); err != nil {
			return err
		}
	}
	return nil
}

// apply runs a migration in a transaction, which the file itself can end: packages that do so run
// under Tangram. What a failure has left is therefore asked of the server, which has no other client now.
func (d *Database) apply(ctx context.Context, dir string, m migration) error {
	before, err := process.Run(ctx, d.psql(name, "-c", "select txid_current()"))
	if err != nil {
		return fmt.Errorf("the migration %s cannot be started: %w", m.file, err)
	}
	cmd := d.psql(name, "--single-transaction", "--output", os.DevNull, "-f", m.file, "-c", fmt.Sprintf(addToLedger, m.version, m.checksum))
	cmd.Dir = dir
	_, failure := process.Run(ctx, cmd)
	if failure == nil {
		return nil
	}
	committed, err := process.Run(ctx, d.psql(name, "-c", fmt.Sprintf(countCommitsSince, strings.TrimSpace(before))))
	switch {
	case err != nil:
		return fmt.Errorf("the migration %s failed; mend it and start again: %w", m.file, failure)
	case strings.TrimSpace(committed) == "0":
		return fmt.Errorf("the migration %s failed and was rolled back; mend it and start again: %w", m.file, failure)
	}
	return fmt.Errorf("the migration %s failed after it had ended its own transaction, so what it committed stays; "+
		"it will run again from its first line, so make that part safe to repeat, and mend the rest: %w", m.file, failure)
}

func readMigrations(dir string) ([]migration, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	wellNamed := regexp.MustCompile(`^V([1-9][0-9]*)__.+\.sql$`)
	var migrations []migration
	for _, entry := range entries {
		file := entry.Name()
		if entry.IsDir() || strings.HasPrefix(file, ".") || strings.HasSuffix(file, "~") {
			continue
		}
		version, err := strconv.ParseInt(wellNamed.ReplaceAllString(file, "$1"), 10, 32)
		if err != nil || !wellNamed.MatchString(file) {
			return nil, fmt.Errorf("%s is not named as a migration; rename it like V1__create_tables.sql, or move it away", filepath.Join(dir, file))
		}
		if i := slices.IndexFunc(migrations, func(m migration) bool { return m.version == version }); i >= 0 {
			return nil, fmt.Errorf("the migrations %s and %s have the same number; renumber the newer", migrations[i].file, file)
		}
		sql, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return nil, err
		}
		// Tangram hashes the text as Python reads it, so line ends make no difference.
		sum := sha256.Sum256([]byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(sql))))
		migrations = append(migrations, migration{version, file, fmt.Sprintf("%x", sum)})
	}
	slices.SortFunc(migrations, func(a, b migration) int { return cmp.Compare(a.version, b.version) })
	return migrations, nil
}

// Package database gives an app its own PostgreSQL, whose data lasts, and migrates it.
package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/internal/app/postgres"
	"github.com/tangram-gen/tangram-gen/internal/app/process"
	"github.com/tangram-gen/tangram-gen/internal/app/state"
)

// These are Tangram's, so that either program can use the other's data.
const (
	name   = "app"
	user   = "tangram"
	marker = ".tangram-initdb-ok"
)

// Claims reports whether the package at root claims a database, and what else it claims.
// Like Tangram, it goes by the file's text, which only the platform can evaluate.
func Claims(root string) (database bool, others []string, err error) {
	text, err := os.ReadFile(filepath.Join(root, "manifests", "deployment", "dependencies.pkl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, nil, err
	}
	stringCommentOrClaim := regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|//.*|(?s:/\*.*?\*/)|\b\w+\.([A-Z]\w*Claim)\b`)
	for _, match := range stringCommentOrClaim.FindAllSubmatch(text, -1) {
		switch claim := string(match[1]); claim {
		case "", "InfraResourceClaim":
		case "PostgresqlDatabaseClaim":
			database = true
		default:
			others = append(others, claim)
		}
	}
	return database, others, nil
}

// A Database is an app's running PostgreSQL.
type Database struct {
	*postgres.Server
	opts     postgres.Options
	password string // made anew for each run, and known only to the backend
}

// Start starts the database of the package at root, whose lock the caller holds.
func Start(ctx context.Context, root string, progress func(doing string) (done func())) (*Database, error) {
	programs, err := findPrograms()
	if err != nil {
		return nil, err
	}
	preview := filepath.Join(root, state.Preview)
	d := &Database{password: rand.Text(), opts: postgres.Options{
		Programs: programs, Data: filepath.Join(preview, "pgdata"), Log: filepath.Join(preview, "postgres.log"),
		User: user, Locale: map[string]string{"linux": "C.UTF-8", "darwin": "en_US.UTF-8"}[runtime.GOOS],
	}}
	if err := d.create(ctx, progress); err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := postgres.Reclaim(limited, d.opts.Data); err != nil {
		return nil, err
	}
	d.opts.Port, err = state.FreePort()
	if err != nil {
		return nil, err
	}
	d.Server, err = postgres.Start(ctx, d.opts)
	if err != nil {
		return nil, fmt.Errorf("%w\nIf another version of PostgreSQL made the data, set TANGRAM_LOCAL_PG_BIN_DIR to that version's programs", err)
	}
	createIfAbsent := fmt.Sprintf("select 'create database %s' where not exists (select from pg_database where datname = '%[1]s') \\gexec", name)
	cmd := d.psql("postgres")
	cmd.Stdin = strings.NewReader(createIfAbsent + fmt.Sprintf("\nalter role %s password '%s';", user, d.password))
	if _, err := process.Run(ctx, cmd); err != nil {
		d.Stop()
		return nil, fmt.Errorf("the app's database cannot be made: %w", err)
	}
	return d, nil
}

func findPrograms() (dir string, err error) {
	const remedy = "this app needs PostgreSQL: install it (apt install postgresql, brew install postgresql), " +
		"or set TANGRAM_LOCAL_PG_BIN_DIR to the folder that holds initdb, postgres and psql"
	dir = os.Getenv("TANGRAM_LOCAL_PG_BIN_DIR")
	if dir != "" {
		dir, err = filepath.Abs(dir)
	} else {
		dir, err = postgres.Find()
	}
	if err != nil {
		return "", errors.New(remedy)
	}
	for _, program := range []string{"initdb", "postgres", "psql"} {
		if _, err := exec.LookPath(filepath.Join(dir, program)); err != nil {
			return "", fmt.Errorf("%s has no %s; %s", dir, program, remedy)
		}
	}
	return dir, nil
}

// create makes the cluster if there is none. It does so under another name, so
// that a start that is cut short leaves nothing that looks like data.
func (d *Database) create(ctx context.Context, progress func(string) func()) error {
	data := d.opts.Data
	if info, err := os.Lstat(data); err == nil {
		if _, err := os.Stat(filepath.Join(data, marker)); os.IsPermission(err) {
			return fmt.Errorf("%s belongs to another user; run as that user, or take it over with chown -R", data)
		} else if err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a database that was made for this app; move it away to start without data", data)
		}
		return nil
	}
	defer progress("Making the app's database")()
	preview := filepath.Dir(data)
	unfinished, _ := fs.Glob(os.DirFS(preview), "pgdata-new-*") // the pattern is well formed
	for _, dir := range unfinished {
		// Its initdb may still be ending, and a failure harms nothing.
		_ = postgres.Reclaim(ctx, filepath.Join(preview, dir))
		_ = os.RemoveAll(filepath.Join(preview, dir))
	}
	fresh := d.opts
	fresh.Data = data + "-new-" + strconv.Itoa(os.Getpid())
	defer os.RemoveAll(fresh.Data)
	if err := postgres.Init(ctx, fresh); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(fresh.Data, marker), []byte("ok"), 0o644); err != nil {
		return err
	}
	return os.Rename(fresh.Data, data)
}

// psql returns a client that none of the user's settings can steer.
func (d *Database) psql(database string, args ...string) *exec.Cmd {
	common := []string{"--no-psqlrc", "--no-password", "--quiet", "--no-align", "--tuples-only", "--set=ON_ERROR_STOP=1", "--dbname=" + d.URL(database)}
	cmd := exec.Command(filepath.Join(d.opts.Programs, "psql"), append(common, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PG") })
	cmd.Env = append(cmd.Env, "PGCLIENTENCODING=UTF8", "PGOPTIONS=-c client_min_messages=error")
	return cmd
}

// Log returns the path of the server's log.
func (d *Database) Log() string { return d.opts.Log }

// Environment returns the variables that lead a backend to the database.
func (d *Database) Environment() []string {
	return []string{
		"TANGRAM_DB_HOST=127.0.0.1", "TANGRAM_DB_PORT=" + strconv.Itoa(d.opts.Port),
		"TANGRAM_DB_NAME=" + name, "TANGRAM_DB_USER=" + user, "TANGRAM_DB_PASSWORD=" + d.password,
	}
}

const (
	createHistory = "create table if not exists _tangram_app_migrations" +
		" (version int primary key, checksum text not null, applied_at timestamptz not null default now())"
	readHistory  = "select version, checksum from _tangram_app_migrations"
	addToHistory = "reset all; insert into _tangram_app_migrations (version, checksum) values (%d, '%s')" // a dump clears the search path

	countCommitsSince = "select count(*) from generate_series(%s + 1, txid_current() - 1) as id where txid_status(id) = 'committed'"
)

type migration struct {
	version  int64
	file     string
	checksum string
}

// Migrate applies the migrations that the package at root has and the history table
// lacks, each in a transaction. It applies none if an earlier one has changed.
func (d *Database) Migrate(ctx context.Context, root string) error {
	dir := filepath.Join(root, "manifests", "deployment", "migrations", "main")
	migrations, err := readMigrations(dir)
	if err != nil {
		return err
	}
	history, err := process.Run(ctx, d.psql(name, "-c", createHistory, "-c", readHistory))
	if err != nil {
		return fmt.Errorf("the record of migrations cannot be read: %w", err)
	}
	applied := map[string]string{}
	for row := range strings.FieldsSeq(history) {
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
	cmd := d.psql(name, "--single-transaction", "--output", os.DevNull, "-f", m.file, "-c", fmt.Sprintf(addToHistory, m.version, m.checksum))
	cmd.Dir = dir
	_, failure := process.Run(ctx, cmd)
	if failure == nil {
		return nil
	}
	committed, err := process.Run(ctx, d.psql(name, "-c", fmt.Sprintf(countCommitsSince, strings.TrimSpace(before))))
	switch {
	case err != nil:
		return fmt.Errorf("the migration %s failed; fix it and start again: %w", m.file, failure)
	case strings.TrimSpace(committed) == "0":
		return fmt.Errorf("the migration %s failed and was rolled back; fix it and start again: %w", m.file, failure)
	}
	return fmt.Errorf("the migration %s failed after it had ended its own transaction, so what it committed stays; "+
		"it will run again from its first line, so make that part safe to repeat, and fix the rest: %w", m.file, failure)
}

func readMigrations(dir string) ([]migration, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	namePattern := regexp.MustCompile(`^V([1-9][0-9]*)__.+\.sql$`)
	var migrations []migration
	for _, entry := range entries {
		file := entry.Name()
		if entry.IsDir() || strings.HasPrefix(file, ".") || strings.HasSuffix(file, "~") {
			continue
		}
		version, err := strconv.ParseInt(namePattern.ReplaceAllString(file, "$1"), 10, 32)
		if err != nil || !namePattern.MatchString(file) {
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

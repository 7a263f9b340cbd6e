// Package postgres finds PostgreSQL's programs and runs a private server with them.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Find returns the folder that holds initdb and postgres: the first of dirs
// that does, else the one on PATH, else the newest in a usual place.
func Find(dirs ...string) (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		path, err = filepath.EvalSymlinks(path)
		if err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin"} {
		found, _ := filepath.Glob(pattern) // the patterns are well formed
		slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(b, a)) })
		dirs = append(dirs, found...)
	}
	for _, dir := range dirs {
		_, noInit := exec.LookPath(filepath.Join(dir, "initdb"))
		if _, noServer := exec.LookPath(filepath.Join(dir, "postgres")); noInit == nil && noServer == nil {
			return dir, nil
		}
	}
	return "", errors.New("PostgreSQL's initdb and postgres were not found; install PostgreSQL, or put the folder that holds them on PATH")
}

// Options describe a server.
type Options struct {
	Programs string // the folder that [Find] gave
	// Data is the cluster's folder, which is made if it is absent. PostgreSQL refuses to run as
	// root, so root hands it to another account, which outside Linux must be able to reach it.
	Data    string
	Log     string // the file that takes the server's output
	User    string // the superuser of a new cluster
	Locale  string // of a new cluster; by default C
	Port    int    // on 127.0.0.1, where a role needs a password; with 0 there is only the private socket
	Scratch bool   // the data need not survive a power cut, so nothing waits for the disk
}

// A Server is a running PostgreSQL. Its socket is in a folder that only its account can open.
type Server struct {
	opts    Options
	sockets string
	folder  *os.File // opts.Data
	process *os.Process
	exited  chan struct{}
}

// Start makes the cluster if there is none, and returns once the server accepts connections.
func Start(ctx context.Context, opts Options) (*Server, error) {
	s := &Server{opts: opts, exited: make(chan struct{})}
	owner, err := s.prepare(ctx)
	if err == nil {
		err = s.launch(owner)
	}
	if err == nil {
		err = s.awaitReady(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Init makes the cluster if there is none, and starts nothing.
func Init(ctx context.Context, opts Options) error {
	s := &Server{opts: opts}
	defer s.Stop()
	_, err := s.prepare(ctx)
	return err
}

func (s *Server) prepare(ctx context.Context) (owner account, err error) {
	s.opts.Data, err = filepath.Abs(s.opts.Data)
	if err != nil {
		return owner, err
	}
	owner, err = serverAccount(s.opts.Data)
	if err != nil {
		return owner, err
	}
	s.sockets, err = os.MkdirTemp(shortTempDir, socketsPrefix)
	if err != nil {
		return owner, err
	}
	data := s.opts.Data
	if err := errors.Join(owner.chown(s.sockets), os.MkdirAll(data, 0o700), os.Chmod(data, 0o700), owner.chown(data)); err != nil {
		return owner, err
	}
	if err := os.Symlink(data, filepath.Join(s.sockets, dataLink)); err != nil {
		return owner, err
	}
	s.folder, err = os.Open(data)
	if err != nil {
		return owner, err
	}
	return owner, s.initialize(ctx, owner)
}

// command returns one of the programs, set to work on the cluster as its owner.
func (s *Server) command(ctx context.Context, owner account, program string, args []string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.opts.Programs, program), append([]string{"-D", s.opts.Data}, args...)...)
	cmd.Dir, cmd.SysProcAttr = s.sockets, owner.attributes()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // initdb then cleans up
	if owner != (account{}) && runtime.GOOS == "linux" {
		// An open folder is within reach though those above it, such as root's home, are not.
		cmd.ExtraFiles, cmd.Args[2] = []*os.File{s.folder}, "/proc/self/fd/3/."
	}
	return cmd
}

func (s *Server) initialize(ctx context.Context, owner account) error {
	if _, err := os.Stat(filepath.Join(s.opts.Data, "PG_VERSION")); err == nil {
		return nil
	}
	// Tangram's SDK needs the cluster's own rules to trust it. They never apply here: see accessRules.
	args := []string{"-U", s.opts.User, "--encoding=UTF8", "--locale=" + cmp.Or(s.opts.Locale, "C"), "--auth=trust"}
	if s.opts.Scratch {
		args = append(args, "--no-sync")
	}
	if out, err := s.command(ctx, owner, "initdb", args).CombinedOutput(); err != nil {
		return fmt.Errorf("initdb failed%s: %w\n%s", owner.hint(), err, out)
	}
	return nil
}

// accessRules replace the cluster's pg_hba.conf. Any user of the machine can reach the port.
const accessRules = "local all all trust\nhost all all 127.0.0.1/32 scram-sha-256\n"

func (s *Server) launch(owner account) error {
	rules := filepath.Join(s.sockets, "pg_hba.conf")
	if err := errors.Join(os.WriteFile(rules, []byte(accessRules), 0o600), owner.chown(rules)); err != nil {
		return err
	}
	log, err := os.OpenFile(s.opts.Log, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	args := []string{"-k", s.sockets, "-p", s.port(), "-c", "hba_file=" + rules, "-c", "password_encryption=scram-sha-256", "-c", "listen_addresses="}
	if s.opts.Port != 0 {
		args[len(args)-1] += "127.0.0.1"
	}
	if s.opts.Scratch {
		args = append(args, "-F")
	}
	cmd := s.command(context.Background(), owner, "postgres", args)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.process = cmd.Process
	go func() {
		_ = cmd.Wait() // the log says why
		close(s.exited)
	}()
	return nil
}

// awaitReady reads the state from the server's own lock file, as pg_ctl does.
func (s *Server) awaitReady(ctx context.Context) error {
	for {
		lines := readLockFile(s.opts.Data)
		if len(lines) > stateLine && lines[pidLine] == strconv.Itoa(s.process.Pid) && strings.TrimSpace(lines[stateLine]) == "ready" {
			return nil
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		case <-s.exited:
			log, _ := os.ReadFile(s.opts.Log)
			return fmt.Errorf("PostgreSQL did not start:\n%s", log[max(0, len(log)-2000):])
		}
	}
}

func (s *Server) port() string { return strconv.Itoa(cmp.Or(s.opts.Port, 5432)) }

// URL returns the address of a database through the private socket. A new cluster has one, "postgres".
func (s *Server) URL(database string) string {
	query := url.Values{"host": {s.sockets}, "port": {s.port()}, "user": {s.opts.User}}
	return "postgres:///" + url.PathEscape(database) + "?" + query.Encode()
}

// Exited is closed when the server has ended.
func (s *Server) Exited() <-chan struct{} { return s.exited }

// Stop drops the connections, and returns when the server has ended. It may be called again.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Signal(os.Interrupt) // it may have ended
		select {
		case <-s.exited:
		case <-time.After(30 * time.Second):
			_ = s.process.Kill()
			<-s.exited
		}
	}
	_ = s.folder.Close() // it was only held
	_ = os.RemoveAll(s.sockets)
}

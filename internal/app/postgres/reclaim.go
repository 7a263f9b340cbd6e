package postgres

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	lockFile = "postmaster.pid"
	dataLink = "data" // beside a server's socket, it leads to the server's cluster

	socketsPrefix = "pg"
)

var socketsName = regexp.MustCompile("^" + socketsPrefix + "[0-9]+$")

// The lines of a lock file.
const pidLine, dataLine, portLine, socketsLine, stateLine = 0, 1, 3, 4, 7

func readLockFile(data string) []string {
	text, _ := os.ReadFile(filepath.Join(data, lockFile)) // absent unless a server runs, or was killed
	return strings.Split(string(text), "\n")
}

// Reclaim frees a cluster, which the caller alone has the right to use, of what
// a starter that was killed has left: its server, and the folder of that server's socket.
func Reclaim(ctx context.Context, data string) error {
	if err := stopServer(ctx, data); err != nil {
		return err
	}
	removeSockets(data)
	return nil
}

// removeSockets knows the cluster's folders by their links, since a server that ends removes its lock file.
func removeSockets(data string) {
	ours, err := os.Stat(data)
	if err != nil {
		return
	}
	parent := cmp.Or(shortTempDir, os.TempDir())
	entries, _ := os.ReadDir(parent) // what cannot be seen or removed does no harm
	for _, entry := range entries {
		if !entry.IsDir() || !socketsName.MatchString(entry.Name()) {
			continue
		}
		link := filepath.Join(parent, entry.Name(), dataLink)
		target, _ := os.Readlink(link) // or "", which leads nowhere
		if cluster, err := os.Stat(target); err == nil && os.SameFile(cluster, ours) {
			_ = os.RemoveAll(filepath.Dir(link))
		}
	}
}

// stopServer signals the recorded process id only while the socket that was
// made for that server answers, since the id may have gone to another program.
func stopServer(ctx context.Context, data string) error {
	for asked := false; ; asked = true {
		lines := readLockFile(data)
		if len(lines) <= socketsLine || !filepath.IsAbs(lines[socketsLine]) {
			return nil // what is there is for PostgreSQL to judge
		}
		sockets := lines[socketsLine]
		if isCopy(data, lines) {
			return os.Remove(filepath.Join(data, lockFile))
		}
		conn, err := net.DialTimeout("unix", filepath.Join(sockets, ".s.PGSQL."+strings.TrimSpace(lines[portLine])), time.Second)
		if os.IsPermission(err) {
			return fmt.Errorf("another user's PostgreSQL may be using %s; stop it, or run as that user", data)
		} else if err != nil {
			return markStale(data, lines)
		}
		_ = conn.Close()
		if pid, _ := strconv.Atoi(lines[pidLine]); pid > 1 && !asked {
			if server, err := os.FindProcess(pid); err == nil {
				_ = server.Signal(os.Interrupt) // it may be ending already
			}
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("an earlier PostgreSQL, process %s, is still using %s; stop it: %w", lines[pidLine], data, ctx.Err())
		}
	}
}

// isCopy reports whether the lock file came along with a copy of another cluster.
func isCopy(data string, lines []string) bool {
	original, err := os.Stat(filepath.Join(lines[socketsLine], dataLink))
	if err != nil && !strings.HasPrefix(lines[dataLine], "/proc/") {
		original, err = os.Stat(lines[dataLine])
	}
	ours, oursErr := os.Stat(data)
	return err == nil && oursErr == nil && !os.SameFile(original, ours)
}

// markStale puts this process's id in a dead server's lock file, which its child then takes
// for stale. Unlike removing the file, that keeps the check for the dead server's workers.
func markStale(data string, lines []string) error {
	if len(lines) > stateLine && strings.TrimSpace(lines[stateLine]) == "stopping" {
		time.Sleep(200 * time.Millisecond) // a server closes its socket just before it removes the file
	}
	file, err := os.OpenFile(filepath.Join(data, lockFile), os.O_WRONLY|os.O_TRUNC, 0)
	if os.IsNotExist(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines[pidLine] = strconv.Itoa(os.Getpid())
	_, err = file.WriteString(strings.Join(lines, "\n"))
	return err
}

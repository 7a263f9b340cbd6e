package gateway

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A ListenConfig says where to listen, and who may connect.
type ListenConfig struct {
	Address      string      // unix:PATH or HOST:PORT
	TLS          *tls.Config // nil for plain HTTP
	PlainHTTP    bool        // beyond loopback too
	OnlyLoopback bool        // even with TLS
	Mode         fs.FileMode // of a socket; by default only its owner can open it
	Owner        *[2]int     // a socket's user and group, with -1 for either to stay
}

// ErrExposed is the refusal to take tokens unencrypted from a network.
var ErrExposed = errors.New("the address is not loopback, so tokens would cross the network unencrypted")

// A Listener is an open [ListenConfig].
type Listener struct {
	net.Listener
	Address string // as a client is given it
	Private bool   // `exec` is not to find it
	tls     *tls.Config
}

// Listen opens the address.
func (p ListenConfig) Listen() (*Listener, error) {
	if path, ok := strings.CutPrefix(p.Address, "unix:"); ok {
		return p.listenUnix(path)
	}
	host, _, err := net.SplitHostPort(p.Address)
	if err != nil {
		return nil, errors.New("it must be unix:PATH or HOST:PORT")
	}
	resolved, err := net.ResolveTCPAddr("tcp", p.Address)
	if err != nil {
		return nil, err
	}
	if !resolved.IP.IsLoopback() && (p.OnlyLoopback || p.TLS == nil && !p.PlainHTTP) {
		return nil, ErrExposed
	}
	l, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, err
	}
	if host == "" || resolved.IP.IsUnspecified() {
		host = "localhost"
	}
	scheme := "http://"
	if p.TLS != nil {
		scheme = "https://"
	}
	return &Listener{Listener: l, Address: scheme + net.JoinHostPort(host, strconv.Itoa(l.Addr().(*net.TCPAddr).Port)), tls: p.TLS}, nil
}

// listenUnix makes the socket in a private folder and then moves it, so that it is never open wider than was asked.
func (p ListenConfig) listenUnix(path string) (_ *Listener, err error) {
	const maxPath = 100 // of 104 or 108, with room for the private folder's name
	if path == "" || p.TLS != nil {
		return nil, errors.New("a socket needs a path, and takes no TLS")
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	} else if len(path) > maxPath || len(filepath.Dir(path)) > maxPath-12 {
		return nil, fmt.Errorf("the path of a socket has at most %d bytes, and its folder's %d; choose a shorter one", maxPath, maxPath-12)
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), checkUnused(path)); err != nil {
		return nil, err
	}
	private, err := os.MkdirTemp(filepath.Dir(path), ".")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(private) }()
	staged := filepath.Join(private, "s")
	l, err := net.Listen("unix", staged)
	if err != nil {
		return nil, err
	}
	if err = os.Chmod(staged, cmp.Or(p.Mode, 0o600)); err == nil && p.Owner != nil {
		err = os.Chown(staged, p.Owner[0], p.Owner[1])
	}
	if err == nil {
		err = os.Rename(staged, path)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &Listener{Listener: socket{l, path}, Address: "unix:" + path}, nil
}

// checkUnused accepts a socket that a gateway left behind when it was killed.
func checkUnused(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil
	} else if info.Mode().Type() != fs.ModeSocket {
		return fmt.Errorf("%s exists and is not a socket; choose another path", path)
	}
	conn, err := net.DialTimeout("unix", path, time.Second)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return nil
	} else if err == nil {
		_ = conn.Close()
	}
	return fmt.Errorf("%s is in use; stop what listens there, or choose another path", path)
}

type socket struct {
	net.Listener
	path string
}

// Close removes the path first, while it cannot yet be a successor's.
func (s socket) Close() error { return errors.Join(os.Remove(s.path), s.Listener.Close()) }

package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A Source is something to install, on this machine.
type Source struct {
	Path  string // a folder or an archive
	Label string // where it came from, without what could be a credential
	// Remove deletes a download.
	Remove func()
}

// Fetch finds a folder or an archive, or downloads an https URL, which may end in "#sha256=" and its hash.
func Fetch(ctx context.Context, source string) (*Source, error) {
	if !strings.Contains(source, "://") {
		path, err := filepath.Abs(source)
		return &Source{Path: packageIn(path), Label: path, Remove: func() {}}, err
	}
	address, err := url.Parse(source)
	if err != nil || address.Scheme != "https" {
		return nil, errors.New("only an https URL can be installed; download the archive and name the file")
	}
	file, err := os.CreateTemp("", "tangram-app-")
	if err != nil {
		return nil, err
	}
	label := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}
	s := &Source{Path: file.Name(), Label: label.String(), Remove: func() { _ = os.Remove(file.Name()) }}
	if err := errors.Join(download(ctx, address, file), file.Close()); err != nil {
		s.Remove()
		return nil, fmt.Errorf("%s cannot be downloaded: %w", s.Label, err)
	}
	return s, nil
}

// packageIn returns the one child of dir that is a package, as in an unpacked archive, or else dir.
func packageIn(dir string) string {
	inner, _ := fs.Glob(os.DirFS(dir), "*/manifests/app.pkl") // the pattern is well formed
	if len(inner) != 1 || exists(filepath.Join(dir, "manifests")) {
		return dir
	}
	return filepath.Join(dir, inner[0], "..", "..")
}

func download(ctx context.Context, address *url.URL, w io.Writer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	response, err := (&http.Client{Timeout: 5 * time.Minute, CheckRedirect: stayOnHTTPS}).Do(request)
	if err != nil {
		return errors.Unwrap(err) // the wrapper repeats the URL, with its query
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered %d; check the address", response.StatusCode)
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(w, hash), io.LimitReader(response.Body, tree.MaxSize+1))
	pin, pinned := strings.CutPrefix(address.Fragment, "sha256=")
	switch sum := hex.EncodeToString(hash.Sum(nil)); {
	case err != nil:
		return err
	case size > tree.MaxSize:
		return fmt.Errorf("it is larger than %d MiB; unpack it and install the folder", tree.MaxSize>>20)
	case pinned && !strings.EqualFold(pin, sum):
		return fmt.Errorf("its SHA-256 is %s, not the one in the URL; if you trust the change, put that there", sum)
	}
	return nil
}

func stayOnHTTPS(next *http.Request, earlier []*http.Request) error {
	if next.URL.Scheme != "https" || len(earlier) > 5 {
		return errors.New("it redirects away from https, or too often; download the archive and name the file")
	}
	return nil
}

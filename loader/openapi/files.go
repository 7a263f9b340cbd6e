package openapi

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// open returns the file that a reference names, or nil after saying why not.
func (r *resolver) open(ref *tree.Node, written string) *tree.File {
	// What an overlay added is a part of the root document.
	location, remote := locate(cmp.Or(r.locations[ref.File], r.opts.Path), written)
	file, seen := r.files[location]
	if seen {
		return file
	}
	r.files[location] = nil
	read, name := r.readFile, r.displayName(location)
	if remote {
		read, name = r.fetch, location
	}
	data, ok := read(ref, location)
	if !ok {
		return nil
	}
	file, findings := tree.Parse(name, data)
	r.findings = append(r.findings, findings...)
	if file != nil {
		r.files[location], r.locations[file] = file, location
		r.others = append(r.others, file)
	}
	return file
}

func locate(base, written string) (location string, remote bool) {
	if u, err := url.Parse(written); err == nil {
		if baseURL, err := url.Parse(base); err == nil && (u.Host != "" || baseURL.Host != "") {
			return baseURL.ResolveReference(u).String(), true
		}
		written = u.Path
		if u.Scheme != "" {
			return "/" + u.Opaque + u.Path, false // file: and C: are never inside the folder
		}
	}
	if written = strings.ReplaceAll(written, `\`, "/"); path.IsAbs(written) {
		return written, false
	}
	return path.Join(path.Dir(base), written), false
}

// displayName names a file the way the user named the root document.
func (r *resolver) displayName(location string) string {
	relative, err := filepath.Rel(path.Dir(r.opts.Path), location)
	if err != nil {
		return location
	}
	return filepath.Join(filepath.Dir(r.root.Name), relative)
}

func (r *resolver) readFile(ref *tree.Node, location string) ([]byte, bool) {
	if !fs.ValidPath(location) || r.opts.FS == nil {
		r.fail(ref, "openapi.reference_outside", "%q is outside the source's folder; move the file, or name a folder that holds both with --ref-root", ref.Text)
		return nil, false
	}
	info, err := fs.Stat(r.opts.FS, location)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.warn(ref, "openapi.reference_dangling", "there is no file %s, so what it describes is untyped; add the file or correct the reference", r.displayName(location))
		return nil, false
	case err == nil && !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	}
	var file fs.File
	if err == nil {
		file, err = r.opts.FS.Open(location)
	}
	if err != nil {
		r.fail(ref, "openapi.reference_unreadable", "cannot read %q: %v; it must be a file under the source's folder, or under --ref-root", ref.Text, err)
		return nil, false
	}
	defer func() { _ = file.Close() }()
	data, findings := tree.Read(r.displayName(location), file)
	r.findings = append(r.findings, findings...)
	return data, !findings.Has(ir.Error)
}

func (r *resolver) fetch(ref *tree.Node, location string) ([]byte, bool) {
	if r.opts.Fetch == nil {
		r.warn(ref, "openapi.reference_remote", "%s is not fetched, so what it describes is untyped; save it beside the source, or pass --remote-refs", location)
		return nil, false
	}
	data, err := r.opts.Fetch(location)
	if err != nil {
		r.fail(ref, "openapi.reference_unreadable", "cannot fetch %s: %v; correct the reference, or save the file beside the source", location, err)
	}
	return data, err == nil
}

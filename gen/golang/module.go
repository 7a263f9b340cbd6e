package golang

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/tangram-gen/tangram-gen/internal/readlog"
)

// FindImportPath returns the import path that a folder has, or will have once it
// is made, in the module that encloses it. Outside any module it returns "".
func FindImportPath(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for below := ""; ; dir, below = filepath.Dir(dir), path.Join(filepath.Base(dir), below) {
		file := filepath.Join(dir, "go.mod")
		data, err := readlog.ReadFile(file)
		switch {
		case err == nil:
			modulePath := modfile.ModulePath(data)
			if modulePath == "" {
				return "", fmt.Errorf("%s names no module; add a line such as \"module example.com/project\"", file)
			}
			return path.Join(modulePath, below), nil
		case errors.Is(err, fs.ErrPermission):
			return "", err
		case dir == filepath.Dir(dir):
			return "", nil
		}
	}
}

// defaultModule returns a module path for a package that was given none. It
// must not be that of a standard package, nor one that the go command reserves.
func defaultModule(pkg string) string {
	if isStandardRoot(pkg) || module.CheckImportPath(pkg) != nil {
		return pkg + "api"
	}
	return pkg
}

// isStandardRoot reports whether the standard library or the go command has taken the first element of an import path.
func isStandardRoot(name string) bool {
	const taken = `all archive bufio builtin bytes cmd cmp compress container context crypto database debug embed
		encoding errors expvar flag fmt hash html image index internal io iter log maps math mime net os path plugin
		reflect regexp runtime slices sort std strconv strings structs sync syscall testing text time tool toolchain
		unicode unique unsafe vendor weak work`
	for root := range strings.FieldsSeq(taken) {
		if root == name {
			return true
		}
	}
	return false
}

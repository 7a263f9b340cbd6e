package gen

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Our own files in an output folder start with a dot, so compilers skip them.
const (
	ownPrefix = ".tangram-gen"
	backupDir = ownPrefix + "-backup"
)

const longestName = 255 // bytes

// checkPath refuses a path that leaves its folder or that some disk cannot hold.
func checkPath(name string) error {
	if !fs.ValidPath(name) || name == "." {
		return errors.New("is not a plain path inside the output folder")
	}
	for part := range strings.SplitSeq(name, "/") {
		lower := strings.ToLower(part)
		switch {
		case len(part) > longestName:
			return errors.New("has a name of over 255 bytes")
		case !safeOnWindows(lower):
			return errors.New("is not a safe name on Windows")
		case lower == ".git", lower == DefaultLock, lower == SkillLock, strings.HasPrefix(lower, ownPrefix):
			return errors.New("has a reserved name")
		}
	}
	return nil
}

func safeOnWindows(lower string) bool {
	if strings.ContainsAny(lower, `<>:"\|?*`) || strings.ContainsFunc(lower, unicode.IsControl) ||
		strings.HasSuffix(lower, ".") || strings.HasSuffix(lower, " ") {
		return false
	}
	stem, _, _ := strings.Cut(lower, ".")
	stem = strings.TrimRight(stem, " ")
	switch stem {
	case "con", "prn", "aux", "nul", "conin$", "conout$":
		return false
	}
	isPort := strings.HasPrefix(stem, "com") || strings.HasPrefix(stem, "lpt")
	return !isPort || len([]rune(stem)) != 4 || !strings.Contains("123456789¹²³", stem[3:])
}

// fold maps the names that a case-insensitive disk takes for one to one key.
func fold(name string) string {
	return strings.ToLower(strings.ToUpper(norm.NFC.String(name)))
}

// parents yields the folders above a slash-separated path, innermost first.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		dir := path.Dir(name)
		for dir != "." && yield(dir) {
			dir = path.Dir(dir)
		}
	}
}

// checkOutput refuses what no back end should have produced.
func checkOutput(out Output) error {
	if err := checkNames(out); err != nil {
		return faulty(out, err)
	}
	return nil
}

// checkPlace is the part of that which needs no files.
func checkPlace(out Output) error {
	if out.Dir == "" {
		return fmt.Errorf("the %s output has no folder; name one, or . for the current one", out.Target)
	}
	if lock := out.lock(); lock != DefaultLock && lock != SkillLock {
		return faulty(out, fmt.Errorf("%q is not the name of a lock", lock))
	}
	return nil
}

func faulty(out Output, err error) error {
	return fmt.Errorf("the %s output is faulty, which is a bug in tangram-gen; please report it: %w", out.Target, err)
}

func checkNames(out Output) error {
	// Folders are spelt with a final slash, so they also collide with files.
	spellings := make(map[string]string, len(out.Files))
	add := func(name, spelling string) error {
		key := fold(name)
		if other, ok := spellings[key]; ok && other != spelling {
			return fmt.Errorf("%q collides with %q", spelling, other)
		}
		spellings[key] = spelling
		return nil
	}
	for _, file := range out.Files {
		if err := checkPath(file.Path); err != nil {
			return fmt.Errorf("%q %w", file.Path, err)
		}
		if err := add(file.Path, file.Path); err != nil {
			return err
		}
		for dir := range parents(file.Path) {
			if err := add(dir, dir+"/"); err != nil {
				return err
			}
		}
	}
	return nil
}

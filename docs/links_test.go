package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	fenced   = regexp.MustCompile("(?ms)^```.*?^```")
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notSlug  = regexp.MustCompile(`[^\w -]`)
	link     = regexp.MustCompile(`\]\(([\w./-]*)(?:#([^)]*))?\)`)
	pagePath = regexp.MustCompile(`\bdocs/[a-z/-]+\.md\b`)
)

// anchors returns the fragments that GitHub gives a page's headings.
func anchors(page string) []string {
	var slugs []string
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		slugs = append(slugs, strings.ReplaceAll(notSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return slugs
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// sources returns the repository's hand-written files with one of the extensions.
func sources(t *testing.T, extensions ...string) []string {
	var paths []string
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{".git", ".tools", "node_modules", "testdata", "expected"}, entry.Name()) {
			return fs.SkipDir
		}
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestLinksLeadToAFileAndAHeading(t *testing.T) {
	for _, page := range sources(t, ".md") {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func TestPagesThatTheCodeNamesExist(t *testing.T) {
	for _, file := range sources(t, ".go", ".py", ".ts") {
		for _, page := range pagePath.FindAllString(read(t, file), -1) {
			if _, err := os.Stat(filepath.Join("..", page)); err != nil {
				t.Errorf("%s: %v", file, err)
			}
		}
	}
}

func TestTheREADMEListsEveryPage(t *testing.T) {
	texts := pages(t)
	for page := range texts {
		if !strings.HasPrefix(page, "../") && !strings.Contains(texts["../README.md"], "(docs/"+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}

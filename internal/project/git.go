package project

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// checkout writes a source as it is at rev under dir, together with the files
// that it may refer to: those under its own folder or, if it is given, under
// refRoot. It returns where the source and refRoot went. The path is tried from
// the working folder, then from the top of the repository.
func checkout(ctx context.Context, rev, written, refRoot, dir string) (source, root string, err error) {
	prefix, err := git(ctx, "", "rev-parse", "--show-prefix")
	if err != nil {
		return "", "", err
	}
	here := strings.TrimSpace(string(prefix))
	listing, err := git(ctx, "", "ls-tree", "-r", "-z", "--full-tree", rev)
	if err != nil {
		return "", "", err
	}
	files := regularFiles(string(listing))
	for _, candidate := range []string{path.Join(here, filepath.ToSlash(written)), path.Clean(written)} {
		folder := path.Dir(candidate)
		if refRoot != "" {
			folder = path.Join(here, filepath.ToSlash(refRoot))
			root = filepath.Join(dir, folder)
		}
		if wanted := filesOfSource(files, candidate, folder); len(wanted) > 0 {
			return filepath.Join(dir, candidate), root, extract(ctx, wanted, dir)
		}
	}
	return "", "", fmt.Errorf("%s has no %s; check the revision and the path", rev, written)
}

type blob struct{ id, path string }

func regularFiles(listing string) []blob {
	var files []blob
	for entry := range strings.SplitSeq(listing, "\x00") {
		meta, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(meta); len(fields) == 3 && strings.HasPrefix(fields[0], "100") && filepath.IsLocal(name) {
			files = append(files, blob{fields[2], name})
		}
	}
	return files
}

// filesOfSource returns all of a source that is a folder, or a file with the documents around it.
func filesOfSource(files []blob, source, folder string) []blob {
	under := func(f blob, folder string) bool { return folder == "." || strings.HasPrefix(f.path, folder+"/") }
	isFile := slices.ContainsFunc(files, func(f blob) bool { return f.path == source })
	return slices.DeleteFunc(slices.Clone(files), func(f blob) bool {
		if !isFile {
			return !under(f, source)
		}
		isDocument := slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(f.path))) ||
			strings.Contains("/"+f.path, "/manifests/") // a configuration may name a package
		return f.path != source && (!isDocument || !under(f, folder))
	})
}

func extract(ctx context.Context, files []blob, dir string) error {
	var ids strings.Builder
	for _, f := range files {
		ids.WriteString(f.id + "\n")
	}
	batch, err := git(ctx, ids.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	for _, f := range files {
		line, rest, _ := bytes.Cut(batch, []byte("\n"))
		size, err := strconv.Atoi(string(line))
		if err != nil || size >= len(rest) {
			return fmt.Errorf("git does not have %s; fetch the revision", f.path)
		}
		batch = rest[size+1:] // a line break follows
		target := filepath.Join(dir, f.path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.WriteFile(target, rest[:size], 0o644)); err != nil {
			return err
		}
	}
	return nil
}

func git(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, "git", args...)
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("git %s: %v: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return output, nil
}

package gen

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

const (
	lockFormat = "1"
	hashPrefix = "sha256:"
)

// claims maps a path to the hashes under which it was generated. There are
// several after a merge or an interrupted run.
type claims map[string][]string

// A lockFile is a lock as it was found on disk.
type lockFile struct {
	folder  *folder
	name    string
	data    []byte
	exists  bool
	damaged bool // targets holds only what could be salvaged
	retired bool // it is to be removed, with its last target
	targets map[string]claims
	meta    map[string]string
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return spellHash(sum[:])
}

func spellHash(sum []byte) string { return hashPrefix + hex.EncodeToString(sum) }

func shortHash(text string) string { return hash([]byte(text))[len(hashPrefix):][:8] }

// withLF undoes what git does to line ends on Windows.
func withLF(data []byte) []byte {
	if !bytes.Contains(data, []byte("\r\n")) {
		return data
	}
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
}

// matches reports whether data is what one of the hashes was taken of, line
// ends aside.
func matches(data []byte, hashes []string) bool {
	return slices.Contains(hashes, hash(data)) || slices.Contains(hashes, hash(withLF(data)))
}

func readLock(f *folder, name string) (*lockFile, error) {
	l := &lockFile{folder: f, name: name, targets: map[string]claims{}, meta: map[string]string{}}
	info, data, err := f.read(name)
	if err != nil || info == nil {
		return l, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; move it and generate again", f.show(name))
	}
	l.exists, l.data = true, data
	if !l.parse() {
		l.damaged = true
		l.salvage()
	}
	if format, ok := l.meta["format"]; ok && format != lockFormat {
		return nil, fmt.Errorf("%s has format %q and this tangram-gen reads %q; upgrade tangram-gen", f.show(name), format, lockFormat)
	}
	delete(l.meta, "format")
	for _, files := range l.targets {
		for file := range files {
			if err := checkPath(file); err != nil {
				return nil, fmt.Errorf("%s lists %q, which %w; remove that line and generate again", f.show(name), file, err)
			}
		}
	}
	return l, nil
}

func (l *lockFile) parse() bool {
	var keys map[string]json.RawMessage
	if json.Unmarshal(bytes.TrimPrefix(l.data, []byte("\ufeff")), &keys) != nil {
		return false
	}
	for key, raw := range keys {
		var text string
		if json.Unmarshal(raw, &text) == nil {
			l.meta[key] = text
		}
	}
	var targets map[string]map[string]string
	if l.meta["format"] == "" || json.Unmarshal(keys["targets"], &targets) != nil {
		return false
	}
	for target, files := range targets {
		l.targets[target] = make(claims, len(files))
		for file, sum := range files {
			l.targets[target][file] = []string{sum}
		}
	}
	return true
}

// salvage reads a truncated or merge-conflicted lock line by line, which keeps
// both sides of a conflict. A wrong line does no harm: it claims a file only
// if the hash is that file's.
func (l *lockFile) salvage() {
	var files claims
	for line := range strings.Lines(string(l.data)) {
		line = strings.TrimSuffix(strings.TrimSpace(line), ",")
		if head, ok := strings.CutSuffix(line, ": {"); ok {
			var target string
			if json.Unmarshal([]byte(head), &target) == nil && target != "targets" {
				if l.targets[target] == nil {
					l.targets[target] = claims{}
				}
				files = l.targets[target]
			}
			continue
		}
		var pair map[string]string
		if files == nil || json.Unmarshal([]byte("{"+line+"}"), &pair) != nil {
			continue
		}
		for file, sum := range pair {
			if strings.HasPrefix(sum, hashPrefix) {
				files[file] = append(files[file], sum)
			}
		}
	}
}

// sealed reports whether the folder must hold the locked bytes and nothing else.
func (l *lockFile) sealed() bool { return l.name == SkillLock }

// same reports whether the bytes on disk can stand for the wanted ones.
func (l *lockFile) same(disk, want []byte) bool {
	return bytes.Equal(disk, want) || !l.sealed() && bytes.Equal(withLF(disk), want)
}

// encodeLock writes sorted keys and one file to a line, so that git merges it well.
func encodeLock(targets map[string]map[string]string, meta map[string]string) ([]byte, error) {
	keys := make(map[string]any, len(meta)+2)
	for key, value := range meta {
		keys[key] = value
	}
	keys["format"], keys["targets"] = lockFormat, targets
	data, err := json.MarshalIndent(keys, "", "  ")
	return append(data, '\n'), err
}

package project

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tangram-gen/tangram-gen/gen"
	"github.com/tangram-gen/tangram-gen/gen/golang"
	"github.com/tangram-gen/tangram-gen/internal/home"
	"github.com/tangram-gen/tangram-gen/internal/parallel"
	"github.com/tangram-gen/tangram-gen/internal/project/config"
	"github.com/tangram-gen/tangram-gen/internal/readlog"
)

const (
	// leastCached is the size of inputs below which a run is too quick to be worth an entry.
	leastCached = 256 << 10
	// An entry is removed this long after it was written.
	cacheLife = 30 * 24 * time.Hour
)

// A Cache remembers what one command read and the hashes of what it made, so that the
// same build can repeat it without loading or generating. Note is what else the caller needs for that.
//
// An entry says nothing of the folders, which are checked against it each time. A
// cache that cannot be read or written only costs time, so nothing here reports an error.
type Cache[Note any] struct {
	file string
	log  *readlog.Log
}

type cacheEntry[Note any] struct {
	Facts   []readlog.Fact
	Outputs []gen.Output
	Note    Note
}

// OpenCache returns the cache of a command in the working folder, or nil if there can be none.
// It notes what the process reads from now until Close. The settings must tell apart all commands whose outputs or notes differ.
func OpenCache[Note any](settings string) *Cache[Note] {
	dir, err := os.Getwd()
	build := buildMark()
	if err != nil || build == nil {
		return nil
	}
	key := sha256.Sum256(fmt.Appendf(build, "%q %q", dir, settings))
	file, err := home.Path("cache", "generate", hex.EncodeToString(key[:]))
	if err != nil {
		return nil
	}
	return &Cache[Note]{file, readlog.Start()}
}

// Close stops noting what is read.
func (c *Cache[Note]) Close() { c.log.Stop() }

// buildMark returns the start of this program's file, which has Go's build ID: a hash of
// all that it was made from. Hashing the whole file would take as long as a small run.
func buildMark() []byte {
	path, err := os.Executable()
	if err != nil {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // only read from
	head := make([]byte, 32<<10)        // where the go command looks for it
	if _, err := io.ReadFull(file, head); err != nil || !hasBuildID(head) {
		return nil
	}
	return head
}

// hasBuildID looks for four hashes of 20 characters with slashes between. A linker can be told to leave them out.
func hasBuildID(head []byte) bool {
	parts := bytes.Split(head, []byte("/"))
	for i := 2; i < len(parts)-1; i++ {
		if len(parts[i-1]) == 20 && len(parts[i]) == 20 && len(bytes.TrimLeft(slices.Concat(parts[i-1], parts[i]), base64URL)) == 0 {
			return true
		}
	}
	return false
}

const base64URL = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// Recall returns the report and the note of the earlier run, if its inputs are unchanged and every folder is up to date.
func (c *Cache[Note]) Recall() (report gen.Report, note Note, ok bool) {
	var entry cacheEntry[Note]
	data, _ := os.ReadFile(c.file)
	sum, body := data[:min(len(data), sha256.Size)], data[min(len(data), sha256.Size):]
	if want := sha256.Sum256(body); !bytes.Equal(sum, want[:]) || gob.NewDecoder(bytes.NewReader(body)).Decode(&entry) != nil {
		return report, note, false
	}
	// A folder that is gone is quicker to see than a changed input.
	if slices.ContainsFunc(entry.Outputs, isGone) || slices.Contains(parallel.Map(entry.Facts, readlog.Fact.Holds), false) {
		return report, note, false
	}
	report, err := gen.Check(entry.Outputs...)
	return report, entry.Note, err == nil && report.Clean()
}

func isGone(output gen.Output) bool {
	_, err := os.Stat(output.Dir)
	return err != nil
}

// Keep stores a run that has left its folders up to date, with the report of its Write or Check.
func (c *Cache[Note]) Keep(run *Generation, report gen.Report, note Note) {
	if run.record != nil && !run.record.IsWritten() {
		return
	}
	facts, size := c.log.Stop()
	if size < leastCached {
		return
	}
	entry := cacheEntry[Note]{Facts: facts, Note: note}
	for _, output := range run.Outputs[:len(run.Outputs)-len(run.retired)] {
		output = output.Hashed()
		output.Force = false
		run.adoptModule(&output, facts, report)
		entry.Outputs = append(entry.Outputs, output)
	}
	var body bytes.Buffer
	if gob.NewEncoder(&body).Encode(entry) != nil || os.MkdirAll(filepath.Dir(c.file), 0o700) != nil {
		return
	}
	trimCache(filepath.Dir(c.file))
	// The sum shows a torn entry. Syncing one would wait for all the generated files.
	sum := sha256.Sum256(body.Bytes())
	_ = os.WriteFile(c.file, append(sum[:], body.Bytes()...), 0o600)
}

// adoptModule takes out of output a go.mod that the Go target wrote because it found none there.
// The next run would read it, and make the same output without it. So the fact of its absence
// gives way to that of its content, unless other Go code below would come to belong to that module.
func (run *Generation) adoptModule(output *gen.Output, facts []readlog.Fact, report gen.Report) {
	path := filepath.Join(output.Dir, "go.mod")
	file := slices.IndexFunc(output.Files, func(f gen.File) bool { return f.Path == "go.mod" })
	fact := slices.IndexFunc(facts, func(f readlog.Fact) bool { return f.Path == absolute(path) })
	written := slices.Contains(report.Changes, gen.Change{Path: path, Status: gen.Missing})
	if file >= 0 && fact >= 0 && written && run.goOutputsIn(output.Dir) == 1 {
		facts[fact].Found = output.Files[file].Sum
		output.Files = slices.Delete(output.Files, file, file+1)
	}
}

func (run *Generation) goOutputsIn(dir string) (n int) {
	for _, output := range run.Outputs {
		below, err := filepath.Rel(absolute(dir), absolute(output.Dir))
		if err == nil && filepath.IsLocal(below) && (output.Target == golang.Target{}.Name() || output.Target == config.SharedRuntime) {
			n++
		}
	}
	return n
}

func absolute(path string) string {
	path, _ = filepath.Abs(path) // a cache's working folder is known
	return path
}

func trimCache(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

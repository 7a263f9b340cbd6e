// Command floor does the least that one step of a generator must, on one core,
// and prints the seconds that it took:
//
//	floor decode FILE     reads JSON into maps and slices
//	floor write FOLDER    writes that folder's files, from memory, to the working folder
//	floor hash PATH...    reads and hashes files, and those in folders
package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"time"
)

var steps = map[string]func(paths []string) (time.Duration, error){"decode": decode, "write": write, "hash": hash}

func main() {
	if len(os.Args) < 3 || steps[os.Args[1]] == nil {
		log.Fatal("usage: floor decode|write|hash PATH...")
	}
	spent, err := steps[os.Args[1]](os.Args[2:])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(spent.Seconds())
}

func decode(paths []string) (time.Duration, error) {
	start := time.Now()
	data, err := os.ReadFile(paths[0])
	if err == nil {
		err = json.Unmarshal(data, new(any))
	}
	return time.Since(start), err
}

// write leaves reading out of the time.
func write(paths []string) (spent time.Duration, err error) {
	err = fs.WalkDir(os.DirFS(paths[0]), ".", func(name string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(filepath.Join(paths[0], name))
		}
		if err != nil {
			return err
		}
		defer func(start time.Time) { spent += time.Since(start) }(time.Now())
		if entry.IsDir() {
			return os.MkdirAll(name, 0o777)
		}
		return os.WriteFile(name, data, 0o666)
	})
	return spent, err
}

func hash(paths []string) (spent time.Duration, err error) {
	start, buffer := time.Now(), make([]byte, 128<<10)
	for _, path := range paths {
		err = errors.Join(err, filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			file, err := os.Open(name)
			if err != nil {
				return err
			}
			_, err = io.CopyBuffer(sha256.New(), struct{ io.Reader }{file}, buffer) // a File would bring a new buffer
			return errors.Join(err, file.Close())
		}))
	}
	return time.Since(start), err
}

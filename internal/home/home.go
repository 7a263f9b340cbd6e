// Package home finds the folder in which tangram-gen and Tangram's SDK keep their files.
package home

import (
	"fmt"
	"os"
	"path/filepath"
)

// Path returns an absolute path under $TANGRAM_HOME, by default ~/.tangram.
// Without either it fails, since the working folder may hold anyone's files.
func Path(elem ...string) (string, error) {
	root := os.Getenv("TANGRAM_HOME")
	if root == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; set TANGRAM_HOME", err)
		}
		root = filepath.Join(user, ".tangram")
	}
	return filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
}

// Pkl returns where Pkl is installed, and looked for after PATH.
func Pkl() (string, error) { return Path("bin", "pkl") }

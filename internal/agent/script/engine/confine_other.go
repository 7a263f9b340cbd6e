//go:build !unix

package engine

// confine does nothing where a process cannot give up opening files.
func confine() {}

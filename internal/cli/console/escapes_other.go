//go:build !windows

package console

func enableEscapes(any) bool { return true }

//go:build !unix

package evaluate

func suspend(int) {}

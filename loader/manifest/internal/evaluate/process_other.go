//go:build !unix

package evaluate

func silence(int) {}

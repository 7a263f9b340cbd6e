// Package runtime holds the sources of the runtimes, which back ends copy beside
// the clients that they generate.
package runtime

import "embed"

// A pattern cannot say "not a test", so these spell it out: a name whose last
// letters part from "_test" at some place. Each must match a file to compile,
// and a test checks that together they match all.

// Go holds the Go runtime, without its tests, under "tangram".
//
//go:embed tangram/*[^t].go tangram/*[^s]t.go tangram/*[^e]st.go tangram/*[^t]est.go tangram/tangramtest/*[^t].go
var Go embed.FS

// Python holds the Python runtime's sources, under "python/tangram_runtime".
//
//go:embed python/tangram_runtime/*.py python/tangram_runtime/*/*.py
var Python embed.FS

// TypeScript holds the TypeScript runtime's sources, under "typescript/src".
//
//go:embed typescript/src
var TypeScript embed.FS

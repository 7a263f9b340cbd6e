// Package code has the buffer in which the client back ends write a file.
package code

import (
	"bytes"
	"io"
	"sync"

	"github.com/tangram-gen/tangram-gen/gen"
)

// A Buffer holds text in the making. The zero value is ready, but one from [New]
// has the room of an earlier file, so that most files allocate none of their own.
type Buffer struct {
	bytes.Buffer
	out io.Writer // in [Stream]
}

var spare = sync.Pool{New: func() any { return new(Buffer) }}

// New returns an empty buffer. [Buffer.Finish] or [Buffer.Free] hands it on.
func New() *Buffer { return spare.Get().(*Buffer) }

// Add writes the pieces.
func (b *Buffer) Add(pieces ...string) {
	for _, piece := range pieces {
		b.WriteString(piece)
	}
}

// Line writes the pieces and a line end.
func (b *Buffer) Line(pieces ...string) {
	b.Add(pieces...)
	b.WriteByte('\n')
}

// Finish puts a file of head and then b's text on the stage, which may be nil, and frees b.
func (b *Buffer) Finish(stage *gen.Stage, path, head string) gen.File {
	defer b.Free()
	return stage.Stream(gen.File{Path: path}, func(w io.Writer) {
		_, _ = io.WriteString(w, head) // a stage reports its own failures
		_, _ = b.WriteTo(w)
	})
}

// Free ends the use of b and of its bytes.
func (b *Buffer) Free() {
	b.Reset()
	b.out = nil
	spare.Put(b)
}

// Stream puts on the stage, which may be nil, a file of what write writes.
// If that calls [Buffer.Spill] as it goes, the file is never whole in memory.
func Stream(stage *gen.Stage, file gen.File, write func(*Buffer)) gen.File {
	return stage.Stream(file, func(w io.Writer) {
		b := New()
		defer b.Free()
		b.out = w
		write(b)
		_, _ = b.WriteTo(w)
	})
}

// Take writes the text of part, and frees that.
func (b *Buffer) Take(part *Buffer) {
	defer part.Free()
	if b.out == nil {
		b.Write(part.Bytes())
		return
	}
	_, _ = b.WriteTo(b.out)
	_, _ = part.WriteTo(b.out)
}

// Pass is [Buffer.Add] for long text, which a buffer of [Stream] passes on without holding it.
func (b *Buffer) Pass(pieces ...string) {
	if b.out == nil {
		b.Add(pieces...)
		return
	}
	_, _ = b.WriteTo(b.out)
	for _, piece := range pieces {
		_, _ = io.WriteString(b.out, piece)
	}
}

// Spill lets a buffer of [Stream] pass on what it holds.
func (b *Buffer) Spill() {
	const worthWriting = 32 << 10
	if b.out != nil && b.Len() >= worthWriting {
		_, _ = b.WriteTo(b.out)
	}
}

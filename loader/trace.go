package loader

import (
	"context"

	"github.com/tangram-gen/tangram-gen/ir"
	"github.com/tangram-gen/tangram-gen/loader/openapi"
	"github.com/tangram-gen/tangram-gen/loader/tree"
)

// A Tracer reads a bare document again, to say where the parts of its graph are written.
type Tracer struct {
	path string
	data []byte
	opts Options
}

// Overlays returns the files of the overlays that the document is read with, in order.
func (t *Tracer) Overlays() []string { return t.opts.Overlays }

// Trace returns the graph with its origins. An overlay, if there is one, is applied after the others.
func (t *Tracer) Trace(ctx context.Context, overlay *tree.File) (*ir.Graph, *openapi.Origins, error) {
	s, opts := &Source{}, t.opts
	opts.origins, opts.lastOverlay = &openapi.Origins{}, overlay
	s.openFile(ctx, t.path, t.data, opts)
	if s.Graph != nil {
		s.adjust(displayName(t.path), opts)
	}
	return s.Graph, opts.origins, s.Findings.Err()
}

package tangram

import "slices"

// A client's copy of the runtime has a list of its parts in place of this file, since a part that registers itself is always linked.

var registeredParts []Part

// newPart declares a part. The one named "signer/hmac" must be in the file signer_hmac.go.
func newPart(name string, impl any) Part {
	part := Part{name, impl}
	registeredParts = append(registeredParts, part)
	return part
}

func allParts() []Part { return slices.Clone(registeredParts) }

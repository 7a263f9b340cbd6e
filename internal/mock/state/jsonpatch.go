package state

import (
	"errors"
	"reflect"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/tangram-gen/tangram-gen/internal/mock/fake"
	"github.com/tangram-gen/tangram-gen/ir"
)

// jsonPatchOf returns the operations of a body, if it is a JSON Patch (RFC 6902).
func jsonPatchOf(body any) ([]any, bool) {
	operations, _ := body.([]any)
	return operations, len(operations) > 0 && !slices.ContainsFunc(operations, func(operation any) bool {
		members, _ := operation.(map[string]any)
		return members["op"] == nil || members["path"] == nil
	})
}

// patched returns the fields that a JSON Patch changes, with nil for those that it removes.
func patched(fields map[string]any, operations []any) (map[string]any, error) {
	const mostCopied = 8 << 20
	patch, err := jsonpatch.DecodePatch(ir.Marshal(operations))
	if err != nil {
		return nil, err
	}
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit, options.SupportNegativeIndices = mostCopied, false
	text, err := patch.ApplyWithOptions(ir.Marshal(fields), options)
	if err != nil {
		return nil, err
	}
	value, _ := fake.Decode(text)
	changes, isObject := value.(map[string]any)
	if !isObject {
		return nil, errors.New("it does not leave an object")
	}
	for name, before := range fields {
		if now, kept := changes[name]; !kept {
			changes[name] = nil
		} else if reflect.DeepEqual(now, before) {
			delete(changes, name)
		}
	}
	return changes, nil
}

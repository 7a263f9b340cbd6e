package engine

import (
	"reflect"
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
	"modernc.org/quickjs"
)

// rejections is the array to which the process's one machine reports, and its length.
var rejections struct {
	log  lib.TJSValue
	size uint32
}

// trackRejections appends a promise and its reason to a global array when it is rejected with no handler, and again
// if it gains one. Without that, an error in code that nothing awaits would vanish. JavaScript has no way to see
// one, and package quickjs does not wrap the hook, so this reads the context from its VM.
func trackRejections(vm *quickjs.VM, array string) error {
	name, err := libc.CString(array)
	if err != nil {
		return err
	}
	tls, ctx := libc.NewTLS(), uintptr(reflect.ValueOf(vm).Elem().FieldByName("cContext").Uint())
	defer tls.Close()
	rejections.log = lib.XJS_GetPropertyStr(tls, ctx, lib.XJS_GetGlobalObject(tls, ctx), name)
	hook := logRejection
	lib.XJS_SetHostPromiseRejectionTracker(tls, lib.XJS_GetRuntime(tls, ctx), *(*uintptr)(unsafe.Pointer(&hook)), 0)
	return nil
}

func logRejection(tls *libc.TLS, ctx uintptr, promise, reason lib.TJSValue, _ int32, _ uintptr) {
	for _, value := range []lib.TJSValue{promise, reason} {
		lib.XJS_SetPropertyUint32(tls, ctx, rejections.log, rejections.size, lib.XDupValue(tls, ctx, value))
		rejections.size++
	}
}

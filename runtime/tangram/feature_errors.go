package tangram

import (
	"encoding/json"
	"errors"
	"reflect"
	"strconv"
)

// StatusOf returns the HTTP status of the response behind err, which may be wrapped and may come from
// any copy of this package. That of a [DecodeError] is a success. It returns 0 if there was no response.
func StatusOf(err error) int {
	if failure := callError(err); failure != nil {
		return failure.ErrorStatus()
	}
	return 0
}

type statusError interface{ ErrorStatus() int }

// callError returns the first error of a call in err's tree, or nil. What lies below that is only
// its cause, such as another call that failed while it fetched this one's token.
func callError(err error) (failure statusError) {
	errors.As(err, &failure)
	return failure
}

// ErrorStatus returns 0, for [StatusOf].
func (e *Error) ErrorStatus() int { return 0 }

// ErrorStatus returns e.Status, for [StatusOf].
func (e *APIError) ErrorStatus() int { return e.Status }

// ErrorStatus returns e.Status, for [StatusOf].
func (e *DecodeError) ErrorStatus() int { return e.Status }

// DecodeFailure is what a generated function such as OrdersGetFailure calls. Bodies points to a struct
// whose fields are named like Status404, Status4XX and Default. If err is an [APIError] of the binding
// with the given key, the field that is closest to its status gets its body, provided that the body fits.
func DecodeFailure(err error, key string, bodies any) {
	failure, ok := callError(err).(*APIError)
	if !ok || failure.key != key && failure.key != "" { // one that a program's test has made has no key
		return
	}
	status := strconv.Itoa(failure.Status)
	for _, name := range [...]string{"Status" + status, "Status" + status[:1] + "XX", "Default"} {
		if field := reflect.ValueOf(bodies).Elem().FieldByName(name); field.IsValid() {
			failure.decodeIfItFits(field)
			return
		}
	}
}

// decodeIfItFits judges a body as a union judges a variant. Decoding alone would
// take any object for any struct, and give a program zero values that nobody sent.
func (e *APIError) decodeIfItFits(field reflect.Value) {
	var text json.RawMessage
	if e.Decode(&text) != nil {
		return
	}
	d := valueDecoder{scanner: newScanner(text, maxScanDepth)}
	if d.peek() != 'n' && d.scoreSpan(&planRef{typ: field.Type()}, &jsonSpan{pos: d.pos}).fits {
		_ = Unmarshal(text, field.Addr().Interface()) // a failure leaves the field nil
	}
}

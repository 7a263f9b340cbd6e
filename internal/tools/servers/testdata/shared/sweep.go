// Sweep calls every typed method with no input, and prints the results by path.
// Its arguments are the base URL and the reads; the policy refuses every mutation.
package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"reflect"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	var path string
	c := api.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithEnvCredentials(), tangram.WithPolicy(tangram.Permit(reads()...)),
		tangram.WithMiddleware(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
			path = req.URL.Path
			return next(req)
		}))
	resources := reflect.ValueOf(c).Elem()
	for i := range resources.NumField() {
		if resources.Type().Field(i).Anonymous {
			continue
		}
		for j := range resources.Field(i).NumMethod() {
			path = ""
			if saw, err := call(resources.Field(i).Method(j)); path != "" {
				report.Job(path, func() (any, error) { return saw, err })
			}
		}
	}
}

func reads() (actions []tangram.Action) {
	for _, ref := range os.Args[2:] {
		actions = append(actions, tangram.Action(ref))
	}
	return actions
}

func call(method reflect.Value) (saw any, err error) {
	args := []reflect.Value{reflect.ValueOf(context.Background())}
	if method.Type().NumIn() == 3 {
		args = append(args, reflect.Zero(method.Type().In(1)))
	}
	results := method.Call(args)
	if err, _ = results[len(results)-1].Interface().(error); err != nil || len(results) == 1 {
		return nil, err
	}
	if body, ok := results[0].Interface().(io.ReadCloser); ok {
		defer body.Close()
		text, err := io.ReadAll(body)
		return string(text), err
	}
	return results[0].Interface(), nil
}

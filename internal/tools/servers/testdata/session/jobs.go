package main

import (
	"context"
	"errors"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx := context.Background()
	options := []tangram.Option{tangram.WithBaseURL(os.Args[1]), tangram.WithPolicy(tangram.AllowAll())}
	report.Job("write before and after the session ends", func() (any, error) {
		c := api.NewClient(append(options, tangram.WithEnvCredentials())...)
		book := api.BooksCreateParams{Title: "go", Shelf: tangram.Ptr("go"), Price: "1"}
		first := report.Must(c.Books.Create(ctx, book))
		err := c.Signout.Create(ctx)
		book.Title = "go again"
		return []any{first.ID, report.Must(c.Books.Create(ctx, book)).ID}, err
	})
	report.Job("sign in by an action", func() (any, error) {
		c := api.NewClient(options...)
		err := c.Signin.Create(ctx, api.SigninCreateParams{Username: os.Args[2], Password: os.Args[3]}, tangram.WithSetting("session", "own"))
		var statuses []int
		for _, session := range []string{"own", "other", ""} {
			_, err := c.Books.Create(ctx, api.BooksCreateParams{Title: "more go", Price: "1"}, tangram.WithSetting("session", session))
			refusal := &tangram.APIError{Status: 201}
			if err != nil && !errors.As(err, &refusal) {
				return nil, err
			}
			statuses = append(statuses, refusal.Status)
		}
		return statuses, err
	})
}

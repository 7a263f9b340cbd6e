// Command library calls a local service through a client generated from its OpenAPI document.
package main

//go:generate go tool tangram-gen generate openapi.yaml --go client --runtime import

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	library "github.com/tangram-gen/tangram-gen/examples/library/client"
	"github.com/tangram-gen/tangram-gen/examples/library/server"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func main() {
	service := httptest.NewServer(server.New())
	defer service.Close()
	if err := borrow(context.Background(), service.URL); err != nil {
		log.Fatal(err)
	}
}

func borrow(ctx context.Context, url string) error {
	c := library.NewClient(tangram.WithBaseURL(url), tangram.WithToken(server.Card))
	books, err := c.Books.List(ctx, library.BooksListParams{Title: tangram.Ptr("Moby")})
	if err != nil {
		return err
	}
	fmt.Println("found:", books[0].Title, books[0].Status)

	// A client only reads until it is told otherwise, and a refusal sends nothing.
	loan := library.BooksBorrowParams{ID: books[0].ID, Days: 14}
	_, err = c.Books.Borrow(ctx, loan)
	fmt.Println("refused:", tangram.CodeOf(err))

	book, err := c.Books.Borrow(ctx, loan, tangram.WithPolicy(tangram.Permit(library.ActionBooksBorrow)))
	if err != nil {
		return err
	}
	fmt.Println("borrowed:", book.Title, book.Status)
	return nil
}

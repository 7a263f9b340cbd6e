// Command gateway borrows a book without ever holding the library card. Run it
// under `tangram-gateway exec`, as docs/guides/gateway.md shows.
package main

import (
	"context"
	"fmt"
	"log"
	"time"

	library "github.com/tangram-gen/tangram-gen/examples/library/client"
	"github.com/tangram-gen/tangram-gen/runtime/tangram"
)

func main() {
	if err := borrow(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func borrow(ctx context.Context) error {
	asked := func(id string) { fmt.Println("waiting for approval", id) }
	c := library.NewClient(tangram.WithGateway(), tangram.WithApprovalWait(10*time.Minute, asked))
	books, err := c.Books.List(ctx, library.BooksListParams{Title: tangram.Ptr("Moby")})
	if err != nil {
		return err
	}
	fmt.Println("found:", books[0].Title, books[0].Status)

	book, err := c.Books.Borrow(ctx, library.BooksBorrowParams{ID: books[0].ID, Days: 14})
	if err != nil {
		return err
	}
	fmt.Println("borrowed:", book.Title, book.Status)
	return nil
}

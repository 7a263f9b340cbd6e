package main

import (
	"context"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx, url, username, password := context.Background(), os.Args[1], os.Args[2], os.Args[3]
	options := []tangram.Option{tangram.WithBaseURL(url), tangram.WithPolicy(tangram.AllowAll())}
	token := report.Must(api.NewClient(options...).Token.Create(ctx, api.TokenCreateParams{Username: username, Password: password}))
	c := api.NewClient(append(options, tangram.WithToken(token.Token))...)
	seed, title := tangram.Ptr("seed"), func(book *api.Book) any { return book.Title }

	report.Job("create", func() (any, error) {
		return c.Books.Create(ctx, api.BooksCreateParams{
			Title: "go", Shelf: tangram.Ptr("go"), Price: "0.10", Binding: tangram.Ptr(api.BindingEnumSoft), Published: tangram.Null[string](),
		})
	})
	report.Job("edit", func() (any, error) {
		book := report.Must(c.Books.Retrieve(ctx, api.BooksRetrieveParams{ID: 1}))
		return c.Books.Update(ctx, api.BooksUpdateParams{
			ID: book.ID, Title: "edited by go", Shelf: book.Shelf, Price: book.Price, Binding: book.Binding, Published: book.Published,
		})
	})
	// The document says that the download is a Scan and the export a Book.
	report.Job("upload and download", func() (any, error) {
		scan := report.Must(c.Scans.Create(ctx, api.ScansCreateParams{Book: 1, File: report.Photo()}))
		var raw *tangram.Response
		report.Must(c.Scans.DownloadRetrieve(ctx, api.ScansDownloadRetrieveParams{ID: scan.ID}, tangram.WithRawResponse(&raw)))
		return raw.Body, nil
	})
	report.Job("export", func() (any, error) {
		var raw *tangram.Response
		report.Must(c.Books.ExportRetrieve(ctx, api.BooksExportRetrieveParams{Shelf: seed}, tangram.WithRawResponse(&raw)))
		return raw.Body, nil
	})
	report.Job("read", func() (any, error) { return c.Books.Retrieve(ctx, api.BooksRetrieveParams{ID: 2}) })
	report.Job("list by page", func() (any, error) { return report.Each(c.Books.ListAll(ctx, api.BooksListParams{Shelf: seed}), title) })
	report.Job("list by offset", func() (any, error) { return report.Each(c.Stock.ListAll(ctx, api.StockListParams{Shelf: seed}), title) })
	report.Job("list by cursor", func() (any, error) {
		return report.Each(c.Arrivals.ListAll(ctx, api.ArrivalsListParams{Shelf: seed}), title)
	})
	report.Job("fail", func() (any, error) { return c.Books.Create(ctx, api.BooksCreateParams{Title: "book 0", Price: "1"}) })
}

package main

import (
	"context"
	"os"
	"time"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx, url, username, password := context.Background(), os.Args[1], os.Args[2], os.Args[3]
	options := []tangram.Option{tangram.WithBaseURL(url), tangram.WithPolicy(tangram.AllowAll())}
	token := report.Must(api.NewClient(options...).Token.Login(ctx, api.TokenLoginParams{Username: username, Password: password}))
	items := api.NewClient(append(options, tangram.WithToken(token.AccessToken))...).Items
	seed, name := tangram.Ptr("seed"), func(item *api.Item) any { return item.Name }

	report.Job("create", func() (any, error) {
		return items.Create(ctx, api.ItemsCreateParams{
			Name: "go", Price: api.ItemInPrice{String: tangram.Ptr("1234567890123456.78")}, Tags: []string{"go"},
			Delivery: tangram.Value(api.ItemInDelivery{Parcel: &api.Parcel{Grams: 5}}),
		})
	})
	report.Job("edit", func() (any, error) {
		item := report.Must(items.Read(ctx, api.ItemsReadParams{ItemID: 1}))
		delivery, _ := item.Delivery.Get()
		return items.Update(ctx, api.ItemsUpdateParams{
			ItemID: item.ID, Name: item.Name, Price: api.ItemInPrice{String: &item.Price}, Tags: item.Tags,
			Delivery: tangram.Value(api.ItemInDelivery(delivery)), Description: tangram.Value("go"),
		})
	})
	report.Job("upload", func() (any, error) {
		return items.UploadPhoto(ctx, api.ItemsUploadPhotoParams{ItemID: 1, Caption: "Café", File: report.Photo()})
	})
	report.Job("download", func() (any, error) { return items.DownloadPhoto(ctx, api.ItemsDownloadPhotoParams{ItemID: 1}) })
	report.Job("read", func() (any, error) { return items.Read(ctx, api.ItemsReadParams{ItemID: 2}) })
	report.Job("list by page", func() (any, error) { return report.Each(items.ListAll(ctx, api.ItemsListParams{Tag: seed}), name) })
	report.Job("list by offset", func() (any, error) {
		return report.Each(items.ListStockAll(ctx, api.ItemsListStockParams{Tag: seed}), name)
	})
	report.Job("list without a total", func() (any, error) {
		return report.Each(items.ReadCatalogAll(ctx, api.ItemsReadCatalogParams{Tag: seed}), name)
	})
	report.Job("stream lines", func() (any, error) {
		return report.Each(items.StreamLines(ctx, api.ItemsStreamLinesParams{Tag: seed}), name)
	})
	report.Job("stream events", func() (any, error) {
		events := items.StreamEvents(ctx, api.ItemsStreamEventsParams{Tag: seed})
		return report.Each(events, func(event *api.ItemsStreamEventsEvent) any { return event.Data.Name })
	})
	report.Job("export", func() (any, error) { return items.Export(ctx, api.ItemsExportParams{Tag: seed}) })
	report.Job("wait", func() (any, error) {
		return items.CountAndWait(ctx, api.ItemsCountParams{Tag: seed}, tangram.WithWaitTimeout(time.Minute))
	})
	report.Job("wait for a failure", func() (any, error) { return items.CountAndWait(ctx, api.ItemsCountParams{Tag: tangram.Ptr("none")}) })
	report.Job("wait at a Location", func() (any, error) { return items.BackUpItemsAndWait(ctx, api.ItemsBackUpItemsParams{Tag: seed}) })
	report.Job("fail", func() (any, error) { return items.Read(ctx, api.ItemsReadParams{ItemID: 999}) })
}

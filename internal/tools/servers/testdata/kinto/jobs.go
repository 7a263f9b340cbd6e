package main

import (
	"context"
	"encoding/json"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx, url, username, password := context.Background(), os.Args[1], os.Args[2], os.Args[3]
	records := api.NewClient(tangram.WithBaseURL(url), tangram.WithBasicAuth(username, password), tangram.WithPolicy(tangram.AllowAll())).Records
	posts := api.RecordsListParams{BucketID: "blog", CollectionID: "posts", Limit: tangram.Ptr[int64](10)}
	id := func(record data) any { return record["id"] }

	report.Job("create", func() (any, error) {
		draft := data{"id": []byte(`"go"`), "title": []byte(`"Café ☕"`), "stars": []byte(`0`)}
		return records.Create(ctx, api.RecordsCreateParams{BucketID: "blog", CollectionID: "drafts", Data: draft})
	})
	report.Job("edit", func() (any, error) {
		record := report.Must(records.Get(ctx, api.RecordsGetParams{BucketID: "blog", CollectionID: "drafts", ID: "edited"}))
		record.Data["editor"] = []byte(`"go"`)
		return records.Update(ctx, api.RecordsUpdateParams{
			BucketID: "blog", CollectionID: "drafts", ID: "edited",
			Data: record.Data, Permissions: (*api.RecordsUpdatePermissions)(record.Permissions),
		})
	})
	report.Job("read", func() (any, error) {
		return records.Get(ctx, api.RecordsGetParams{BucketID: "blog", CollectionID: "posts", ID: "post-7"})
	})
	report.Job("list by header", func() (any, error) {
		sorted := posts
		sorted.Sort = []string{"stars", "id"}
		return report.Each(records.ListAll(ctx, sorted), id)
	})
	report.Job("filter", func() (any, error) {
		return report.Each(records.ListAll(ctx, posts, tangram.WithQuery("min_stars", "10")), id)
	})
	report.Job("fail", func() (any, error) {
		return records.Create(ctx, api.RecordsCreateParams{BucketID: "blog", CollectionID: "drafts", Data: data{"id": []byte(`"a b"`)}})
	})
}

type data = map[string]json.RawMessage

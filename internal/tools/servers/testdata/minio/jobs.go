package main

import (
	"context"
	"io"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx := context.Background()
	c := api.NewClient(tangram.WithBaseURL(os.Args[1]), tangram.WithEnvCredentials(), tangram.WithPolicy(tangram.AllowAll())).API
	list := func(bucket string, size int64) api.APIListObjectsV2Params {
		return api.APIListObjectsV2Params{Bucket: bucket, ListType: api.APIListObjectsV2ListType2, MaxDashKeys: &size}
	}
	report.Job("tag", func() (any, error) {
		tags := api.APIPutObjectTaggingTagging{TagSet: []api.Tag{{Key: "by", Value: "go"}}}
		report.Must(c.PutObjectTagging(ctx, api.APIPutObjectTaggingParams{Bucket: "shelf", Key: "notes", Tagging: true, TaggingTitle: tags}))
		return report.Must(c.GetObjectTagging(ctx, api.APIGetObjectTaggingParams{Bucket: "shelf", Key: "notes", Tagging: true})).TagSet, nil
	})
	report.Job("page", func() (any, error) {
		page := report.Must(c.ListObjectsV2(ctx, list("shelf", 1)))
		first := page.Contents[0]
		return []any{*page.IsTruncated && !first.LastModified.IsZero(), first.Key, first.ETag, first.Size}, nil
	})
	report.Job("list", func() (any, error) {
		return report.Each(c.ListObjectsV2All(ctx, list("shelf", 2)), func(o *api.Object) any { return o.Key })
	})
	report.Job("put, list and get", func() (any, error) {
		var contents [][]byte
		for i, key := range os.Args[2:] {
			file := report.Photo()
			if i == 0 { // a stream whose length is not known
				file.Body = io.MultiReader(file.Body)
			}
			report.Must(c.PutObject(ctx, api.APIPutObjectParams{Bucket: "vault", Key: "go/" + key, Body: file}))
			contents = append(contents, report.Must(io.ReadAll(report.Must(c.GetObject(ctx, api.APIGetObjectParams{Bucket: "vault", Key: "go/" + key})))))
		}
		own := list("vault", 2)
		own.Prefix = tangram.Ptr("go/")
		keys, err := report.Each(c.ListObjectsV2All(ctx, own), func(o *api.Object) any { return o.Key })
		return []any{keys, contents}, err
	})
	report.Job("fail", func() (any, error) { return c.ListObjectsV2(ctx, list("other", 1)) })
}

package main

import (
	"context"
	"encoding/base64"
	"os"

	"user/api"
	"user/api/tangram"
	"user/report"
)

func main() {
	ctx, url, username, password := context.Background(), os.Args[1], os.Args[2], os.Args[3]
	options := []tangram.Option{tangram.WithBaseURL(url), tangram.WithPolicy(tangram.AllowAll())}
	token := report.Must(api.NewClient(options...).Auth.Authenticate(ctx, api.AuthAuthenticateParams{Name: &username, Password: &password}))
	c := api.NewClient(append(options, tangram.WithToken(*token.Token))...)

	report.Job("create", func() (any, error) {
		photo := report.Must(os.ReadFile("files/photo.png"))
		put := report.Must(c.Kv.Put(ctx, api.KvPutParams{Key: encode("go"), Value: encode(string(photo)), Lease: tangram.Ptr("9007199254740993")}))
		return put.Header.Revision, nil
	})
	report.Job("edit", func() (any, error) {
		kv := report.Must(c.Kv.Range(ctx, api.KvRangeParams{Key: encode("edited")})).Kvs[0]
		return report.Must(c.Kv.Txn(ctx, api.KvTxnParams{
			Compare: []api.EtcdserverpbCompare{{Key: kv.Key, Target: api.CompareCompareTargetMod, ModRevision: kv.ModRevision}},
			Success: []api.EtcdserverpbRequestOp{{RequestPut: &api.EtcdserverpbPutRequest{Key: kv.Key, Value: encode("go")}}},
		})).Succeeded, nil
	})
	report.Job("read", func() (any, error) { return c.Kv.Range(ctx, api.KvRangeParams{Key: encode("go")}) })
	report.Job("list by key", func() (any, error) {
		var keys []string
		for from := "seed/"; ; {
			page := report.Must(c.Kv.Range(ctx, api.KvRangeParams{Key: encode(from), RangeEnd: encode("seed0"), Limit: tangram.Ptr("10")}))
			for _, kv := range page.Kvs {
				keys = append(keys, *kv.Key)
			}
			if page.More == nil {
				return keys, nil
			}
			from = string(report.Must(base64.StdEncoding.DecodeString(keys[len(keys)-1]))) + "\x00"
		}
	})
	report.Job("stream", func() (any, error) {
		var messages []*api.EtcdserverpbWatchResponse
		watch := &api.EtcdserverpbWatchCreateRequest{Key: encode("seed/"), RangeEnd: encode("seed0"), StartRevision: tangram.Ptr("1")}
		for message, err := range c.Watch.Watch(ctx, api.WatchWatchParams{CreateRequest: watch}) {
			messages = append(messages, message)
			if err != nil || len(messages) == 2 {
				return messages, err
			}
		}
		return messages, nil
	})
	report.Job("download", func() (any, error) {
		parts := c.Maintenance.Snapshot(ctx, api.MaintenanceSnapshotParams{})
		return report.Each(parts, func(part *api.EtcdserverpbSnapshotResponse) any { return part.Blob })
	})
	report.Job("fail", func() (any, error) {
		return c.Kv.Put(ctx, api.KvPutParams{Key: encode("a"), Lease: tangram.Ptr("404")})
	})
}

func encode(data string) *string { return tangram.Ptr(base64.StdEncoding.EncodeToString([]byte(data))) }

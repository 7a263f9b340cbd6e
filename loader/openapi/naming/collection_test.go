package naming

import "testing"

func TestCollectionMeansOneThingInAnAPI(t *testing.T) {
	check(t, "DELETE /buckets => Buckets.DeleteAll", "DELETE /buckets/{id} => Buckets.Delete",
		"PUT /buckets => Buckets.UpdateAll", "PUT /buckets/{id} => Buckets.Update", "GET /collections => Collections.List")
	check(t, "DELETE /collections => Collections.DeleteAll", "DELETE /collections/{id} => Collections.Delete")
	check(t, "DELETE /buckets => Buckets.DeleteEvery", "DELETE /buckets/{id} => Buckets.Delete",
		"POST /purge deleteAll buckets => Buckets.DeleteAll", "GET /collection/{id} => Collection.Get")
	check(t, "DELETE /buckets/{id}/collections/{name} => Buckets.DeleteCollection", "DELETE /buckets/{id} => Buckets.Delete")
}

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strconv"

	"example.com/service/kinto"
	"example.com/service/kinto/tangram"
)

// Kinto gives each user a bucket named "default", and makes its collections on first use.
const bucket, collection = "default", "notes"

// A note is what the service gives and takes. A change must name the version that it replaces.
type note struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Version int64    `json:"version"`
	Readers []string `json:"readers,omitempty"`
}

// noteOf reads a record, whose fields Kinto leaves to us. One that is missing or mistyped stays empty.
func noteOf(record map[string]json.RawMessage, readers []string) note {
	n := note{Readers: readers}
	_ = json.Unmarshal(record["id"], &n.ID)
	_ = json.Unmarshal(record["text"], &n.Text)
	_ = json.Unmarshal(record["last_modified"], &n.Version)
	return n
}

// A refusal is a failure that the service's own caller can mend.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

// A handler answers one request with a client that acts as its user.
type handler func(c *kinto.Client, r *http.Request) (any, error)

func routes(shared *kinto.Client) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	for pattern, handle := range map[string]handler{"GET /notes": listNotes, "GET /notes/{id}": getNote, "PUT /notes/{id}": putNote} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			result, err := asCaller(shared, r, handle)
			w.Header().Set("Content-Type", "application/json")
			if err != nil {
				failure := refusalOf(err)
				w.WriteHeader(failure.status)
				result = map[string]string{"error": failure.message}
			}
			_ = json.NewEncoder(w).Encode(result) // the caller may have gone
		})
	}
	return mux
}

var errSignIn = refusal{http.StatusUnauthorized, "sign in with your Kinto account"}

// asCaller passes the caller's credentials on. The derived client shares the connections.
func asCaller(shared *kinto.Client, r *http.Request, handle handler) (any, error) {
	user, password, ok := r.BasicAuth()
	if !ok {
		return nil, errSignIn
	}
	return handle(shared.With(tangram.WithBasicAuth(user, password)), r)
}

// refusalOf deals with the failures that are the same for every call.
func refusalOf(err error) (r refusal) {
	switch {
	case errors.As(err, &r):
		return r
	case tangram.StatusOf(err) == http.StatusUnauthorized:
		return errSignIn
	}
	slog.Error("kinto", "error", err)
	return refusal{http.StatusBadGateway, "the store failed"}
}

func listNotes(c *kinto.Client, r *http.Request) (any, error) {
	notes := []note{}
	params := kinto.RecordsListParams{BucketID: bucket, CollectionID: collection, Sort: []string{"id"}, Limit: tangram.Ptr[int64](20)}
	for record, err := range c.Records.ListAll(r.Context(), params) {
		if err != nil {
			return nil, err
		}
		notes = append(notes, noteOf(record, nil))
	}
	return notes, nil
}

func getNote(c *kinto.Client, r *http.Request) (any, error) {
	record, err := c.Records.Get(r.Context(), kinto.RecordsGetParams{BucketID: bucket, CollectionID: collection, ID: r.PathValue("id")})
	switch failure := kinto.RecordsGetFailure(err); {
	case failure.Status404 != nil:
		return nil, refusal{http.StatusNotFound, cmp.Or(tangram.Deref(failure.Status404.Message), "there is no such note")}
	case failure.Status400 != nil:
		return nil, refusal{http.StatusBadRequest, failure.Status400.GetMessage()}
	}
	return noteOf(record.GetData(), record.GetPermissions().GetRead()), err
}

func putNote(c *kinto.Client, r *http.Request) (any, error) {
	var n note
	if err := json.NewDecoder(http.MaxBytesReader(nil, r.Body, 1<<20)).Decode(&n); err != nil {
		return nil, refusal{http.StatusBadRequest, "the body is not a note: " + err.Error()}
	}
	record, err := c.Records.Update(r.Context(), updateOf(r.PathValue("id"), n))
	switch failure := kinto.RecordsUpdateFailure(err); {
	case failure.Status412 != nil:
		return nil, refusal{http.StatusConflict, failure.Status412.GetMessage()}
	case failure.Status400 != nil:
		return nil, refusal{http.StatusBadRequest, failure.Status400.GetMessage()}
	}
	return noteOf(record.GetData(), record.GetPermissions().GetRead()), err
}

// updateOf makes Kinto refuse to overwrite a version that the caller has not seen.
func updateOf(id string, n note) kinto.RecordsUpdateParams {
	text, _ := json.Marshal(n.Text) // a string cannot fail
	params := kinto.RecordsUpdateParams{
		BucketID: bucket, CollectionID: collection, ID: id,
		Data:        map[string]json.RawMessage{"text": text},
		Permissions: &kinto.RecordsUpdatePermissions{Read: n.Readers},
	}
	if n.Version == 0 {
		params.IfNoneMatch = tangram.Ptr("*")
	} else {
		params.IfMatch = tangram.Ptr(`"` + strconv.FormatInt(n.Version, 10) + `"`)
	}
	return params
}

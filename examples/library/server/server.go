// Package server is a small library service for the examples to call.
package server

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// Card is the one bearer token that the service accepts.
const Card = "card-1001"

type book struct {
	ID     string `json:"id"`
	Title  string `json:"title"`
	Status string `json:"status"`
}

type library struct {
	mu    sync.Mutex
	books []book
}

// New returns the service, with every book on the shelf.
func New() http.Handler {
	l := &library{books: []book{{"b1", "Moby-Dick", "on_shelf"}, {"b2", "Middlemarch", "on_shelf"}}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /books", l.list)
	routes.HandleFunc("POST /books/{id}/borrow", l.borrow)
	routes.HandleFunc("GET /hours", hours)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+Card {
			http.Error(w, "show a library card", http.StatusUnauthorized)
			return
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		routes.ServeHTTP(w, r)
	})
}

// hours is missing from the document on purpose, for the manual's page on wrong documents.
func hours(w http.ResponseWriter, _ *http.Request) {
	_ = json.NewEncoder(w).Encode(map[string]string{"opens": "09:00"})
}

func (l *library) list(w http.ResponseWriter, r *http.Request) {
	found := []book{}
	for _, b := range l.books {
		if strings.Contains(b.Title, r.URL.Query().Get("title")) {
			found = append(found, b)
		}
	}
	_ = json.NewEncoder(w).Encode(found)
}

func (l *library) borrow(w http.ResponseWriter, r *http.Request) {
	for i, b := range l.books {
		if b.ID == r.PathValue("id") && b.Status == "on_shelf" {
			l.books[i].Status = "on_loan"
			_ = json.NewEncoder(w).Encode(l.books[i])
			return
		}
	}
	http.Error(w, "that book is not on the shelf", http.StatusConflict)
}

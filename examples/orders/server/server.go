// Package server is the backend of the orders package, kept in memory.
package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

type order struct {
	ID       string `json:"id"`
	SKU      string `json:"sku"`
	Quantity int    `json:"quantity"`
	Note     string `json:"note,omitempty"`
	Status   string `json:"status"`
}

// A Server answers the package's four operations.
type Server struct {
	mu       sync.Mutex
	routes   *http.ServeMux
	orders   []order
	requests int
}

// New returns a server without orders.
func New() *Server {
	s := &Server{routes: http.NewServeMux(), orders: []order{}}
	s.routes.HandleFunc("GET /orders", s.list)
	s.routes.HandleFunc("POST /orders", s.create)
	s.routes.HandleFunc("GET /orders/{id}", s.withOrder(func(*order) {}))
	s.routes.HandleFunc("POST /orders/{id}/cancel", s.withOrder(func(o *order) { o.Status = "cancelled" }))
	return s
}

// Requests returns how many requests have arrived.
func (s *Server) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	s.routes.ServeHTTP(w, r)
}

func (s *Server) list(w http.ResponseWriter, r *http.Request) {
	status := r.URL.Query().Get("status")
	reply(w, http.StatusOK, slices.DeleteFunc(slices.Clone(s.orders), func(o order) bool { return status != "" && o.Status != status }))
}

func (s *Server) create(w http.ResponseWriter, r *http.Request) {
	var o order
	if err := json.NewDecoder(r.Body).Decode(&o); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	o.ID, o.Status = fmt.Sprint("o", len(s.orders)+1), "open"
	s.orders = append(s.orders, o)
	reply(w, http.StatusCreated, o)
}

func (s *Server) withOrder(change func(*order)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		i := slices.IndexFunc(s.orders, func(o order) bool { return o.ID == r.PathValue("id") })
		if i < 0 {
			http.NotFound(w, r)
			return
		}
		change(&s.orders[i])
		reply(w, http.StatusOK, s.orders[i])
	}
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

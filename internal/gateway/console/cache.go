package console

import "sync"

// A cache keeps records that never change under their IDs, and that are slow to read.
type cache[T any] struct {
	mu    sync.Mutex
	known map[string]T
}

// all returns the records with the given IDs, in order, and forgets the others.
func (c *cache[T]) all(ids []string, read func(i int) (T, error)) (records []T, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := make(map[string]T, len(ids))
	for i, id := range ids {
		record, known := c.known[id]
		if !known {
			if record, err = read(i); err != nil {
				return nil, err
			}
		}
		kept[id], records = record, append(records, record)
	}
	c.known = kept
	return records, nil
}

package keyring

// A Sealer seals and opens with the keys that its file holds at each moment.
type Sealer struct{ *File }

// Seal is [Ring.Seal]. It fails if the file cannot be read.
func (s Sealer) Seal(place string, value []byte) ([]byte, error) {
	r, err := s.Ring()
	if err != nil {
		return nil, err
	}
	return r.Seal(place, value), nil
}

// Unseal is [Ring.Unseal].
func (s Sealer) Unseal(place string, sealed []byte) ([]byte, error) {
	r, err := s.Ring()
	if err != nil {
		return nil, err
	}
	return r.Unseal(place, sealed)
}

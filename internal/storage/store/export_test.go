package store

import (
	"context"
	"io"
)

// Summing returns a function that does all the work for checksums that writing
// the draws of a run did.
func (s *Store) Summing(ctx context.Context, run string) (sum func() error, err error) {
	var sums []func() error
	err = s.eachTile(ctx, run, func(phase Phase, t tile, content []byte) error {
		sums = append(sums, func() error {
			_, err := t.newChecksumWriter(run, phase, io.Discard).Write(content)
			return err
		})
		return nil
	})
	return func() (err error) {
		for i := 0; i < len(sums) && err == nil; i++ {
			err = sums[i]()
		}
		return err
	}, err
}

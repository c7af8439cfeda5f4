package target

import (
	"encoding/binary"
	"math/rand/v2"
)

// A stream is a purpose for which a chain draws random numbers. Each has its
// own generator, so that adding a generated quantity leaves the chain unchanged.
type stream uint64

const (
	SamplerStream stream = iota
	generatedStream
	warmupStream
)

// NewRand returns the generator of one chain for one purpose.
func NewRand(seed uint64, chain int, purpose stream) *rand.Rand {
	var key [32]byte
	for i, word := range []uint64{seed, uint64(chain), uint64(purpose)} {
		binary.LittleEndian.PutUint64(key[8*i:], word)
	}
	// ChaCha8 makes unrelated states of related keys; PCG is the faster to draw from.
	mixer := rand.NewChaCha8(key)
	return rand.New(rand.NewPCG(mixer.Uint64(), mixer.Uint64()))
}

package checks

import (
	"github.com/mixwell/mixwell/internal/engine/reparam"
	"github.com/mixwell/mixwell/internal/infer/sampler"
)

// NewLearner lets a prior be recentred, unless some of its coordinates are fixed.
func (c *conditional) NewLearner() (*reparam.Learner, error) {
	whole, ok := c.whole.(sampler.Hierarchical)
	if !ok || len(c.free) < len(c.x) {
		return nil, nil
	}
	return whole.NewLearner()
}

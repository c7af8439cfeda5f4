package lower

import "testing"

// SetBatchNodes lets a test reach batches with a small program.
func SetBatchNodes(t *testing.T, n int) {
	before := batchNodes
	batchNodes = n
	t.Cleanup(func() { batchNodes = before })
}

package fitcore

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/mixwell/mixwell/internal/storage/jobs"
)

// sharedTask is a computation in parts that [Workspace.Share] can spread over
// workers. Its input and its results travel as gob, which keeps NaNs.
type sharedTask[Input, Result any] string

// ready adapts the task's preparation to partKinds.
func (sharedTask[Input, Result]) ready(prepare func(context.Context, Input) (func(context.Context, int) (Result, error), error)) func(context.Context, []byte) (jobs.PartFunc, error) {
	return func(ctx context.Context, encoded []byte) (jobs.PartFunc, error) {
		var input Input
		if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&input); err != nil {
			return nil, err
		}
		compute, err := prepare(ctx, input)
		return func(ctx context.Context, part int) ([]byte, error) {
			result, err := compute(ctx, part)
			if err != nil {
				return nil, err
			}
			return encodeGob(result)
		}, err
	}
}

// run returns the results in the order of their parts. ws and progress may be nil.
func (t sharedTask[Input, Result]) run(ctx context.Context, ws *Workspace, input Input, count int, progress func(done, total int)) ([]Result, error) {
	encoded, err := encodeGob(input)
	if err != nil {
		return nil, err
	}
	results, done := make([]Result, count), 0
	return results, ws.Share(ctx, string(t), encoded, count, func(part int, result []byte) error {
		if done++; progress != nil {
			progress(done, count)
		}
		return gob.NewDecoder(bytes.NewReader(result)).Decode(&results[part])
	})
}

func encodeGob(value any) ([]byte, error) {
	var out bytes.Buffer
	err := gob.NewEncoder(&out).Encode(value)
	return out.Bytes(), err
}

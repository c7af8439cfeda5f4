package fitcore

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mixwell/mixwell/internal/draws"
	"github.com/mixwell/mixwell/internal/parallel"
	"github.com/mixwell/mixwell/internal/store"
)

// Sample is [Workspace.Fit] without a workspace: the draws stay in memory.
func Sample(ctx context.Context, r Request) (*Fit, error) {
	if err := r.complete(); err != nil {
		return nil, err
	}
	t, err := prepare(ctx, r)
	if err != nil {
		return nil, err
	}
	return t.sampleInMemory(ctx, r, r.modelDetails())
}

// sampleInMemory runs a target with the settings of r.
func (t *target) sampleInMemory(ctx context.Context, r Request, details Details) (*Fit, error) {
	return t.inMemory(r, details, func(rec *recorder) error { return t.run(ctx, r.Settings, newCores(r.Settings.Cores), rec) })
}

// inMemory makes a fit of what work records.
func (t *target) inMemory(r Request, details Details, work func(*recorder) error) (*Fit, error) {
	var mu sync.Mutex
	var phases [2]memoryPhase
	outputs := map[string][]byte{}
	rec := &recorder{
		details: details,
		put: func(_ context.Context, entry store.Entry) error {
			outputs[entry.Name] = entry.Value
			return nil
		},
		appender: func(phase store.Phase, chain, width int) appender {
			mu.Lock()
			defer mu.Unlock()
			for len(phases[phase]) <= chain {
				phases[phase] = append(phases[phase], &memoryChain{width: width})
			}
			return phases[phase][chain]
		},
	}
	started := time.Now()
	if err := parallel.Guarded(func() error { return work(rec) })(); err != nil {
		return nil, err
	}
	c, err := decodeContents(outputs[variablesEntry], outputs[onDemandEntry])
	if err != nil {
		return nil, err
	}
	if t.generated != "" {
		r.Program.Content = []byte(t.generated)
	}
	c.sampling, c.warmup = phases[store.Sampling].phase(), phases[store.Warmup].phase()
	c.request = func(context.Context) (Request, error) { return r, nil }
	rec.details.Seconds = time.Since(started).Seconds()
	return &Fit{Info: Info{Name: r.Name, Status: Done, Created: started, Details: rec.details, Progress: rec.progress}, contents: c}, nil
}

// decodeContents reads what recorder.declare wrote, if it got that far.
func decodeContents(variablesJSON, onDemandJSON []byte) (c *contents, err error) {
	var variables []Variable
	var onDemand []array
	if variablesJSON != nil {
		variables, err = draws.Decode(variablesJSON)
	}
	if err == nil && onDemandJSON != nil {
		err = json.Unmarshal(onDemandJSON, &onDemand)
	}
	return newContents(variables, onDemand), err
}

// memoryChain holds draws one after another.
type memoryChain struct {
	width int
	rows  [][]float64
}

func (c *memoryChain) Append(_ context.Context, row []float64) error {
	c.rows = append(c.rows, slices.Clone(row[:c.width]))
	return nil
}

func (*memoryChain) Flush(context.Context) error { return nil }

type memoryPhase []*memoryChain

func (m memoryPhase) phase() phase {
	p := phase{source: m}
	for _, chain := range m {
		if p.lengths = append(p.lengths, len(chain.rows)); len(chain.rows) > 0 {
			p.width = chain.width
		}
	}
	return p
}

func (m memoryPhase) Columns(_ context.Context, first, count int, _ []float64) ([][][]float64, error) {
	columns := make([][][]float64, count)
	for _, chain := range m {
		length := len(chain.rows)
		values := make([]float64, count*length)
		for draw, row := range chain.rows {
			for i, x := range row[first : first+count] {
				values[i*length+draw] = x
			}
		}
		for i := range columns {
			columns[i] = append(columns[i], slices.Clip(values[i*length:][:length]))
		}
	}
	return columns, nil
}

func (m memoryPhase) Rows(_ context.Context, chain int, visit func([]float64) error) error {
	for _, row := range m[chain].rows {
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

package fitcore

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/store"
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
	return t.record(r, details, false, func(rec *recorder) error { return t.run(ctx, r.Settings, newCores(r.Settings.Cores), rec) })
}

// inMemory makes a fit of what work records. The draws that a check makes for itself, which
// nobody has asked to hold, spill into a temporary file if they are many.
func (t *target) inMemory(r Request, details Details, work func(*recorder) error) (*Fit, error) {
	return t.record(r, details, true, work)
}

func (t *target) record(r Request, details Details, spills bool, work func(*recorder) error) (*Fit, error) {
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
				phases[phase] = append(phases[phase], &memoryChain{width: width, spills: spills})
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

// mostHeld is how many values a chain that may spill keeps in memory.
const mostHeld = 1 << 18

// memoryChain holds draws one after another.
type memoryChain struct {
	width, length int
	rows          [][]float64
	// spills lets the draws after the first mostHeld values go to the overflow.
	spills   bool
	overflow *spillFile
}

func (c *memoryChain) Append(_ context.Context, row []float64) (err error) {
	c.length++
	if !c.spills || c.length*c.width <= mostHeld {
		c.rows = append(c.rows, slices.Clone(row[:c.width]))
		return nil
	}
	if c.overflow == nil {
		if c.overflow, err = newSpillFile(); err != nil {
			return err
		}
	}
	return c.overflow.append(row[:c.width])
}

func (*memoryChain) Flush(context.Context) error { return nil }

// part returns as many values of a draw as room has, from first on. It may put them there.
func (c *memoryChain) part(draw, first int, room []float64) ([]float64, error) {
	if draw < len(c.rows) {
		return c.rows[draw][first:][:len(room)], nil
	}
	return room, c.overflow.read(int64(draw-len(c.rows))*int64(c.width)+int64(first), room)
}

type memoryPhase []*memoryChain

func (m memoryPhase) phase() phase {
	p := phase{source: m}
	for _, chain := range m {
		if p.lengths = append(p.lengths, chain.length); chain.length > 0 {
			p.width = chain.width
		}
	}
	return p
}

func (m memoryPhase) Columns(_ context.Context, first, count int, room []float64) ([][][]float64, error) {
	columns, scratch := make([][][]float64, count), make([]float64, count)
	for _, chain := range m {
		if len(room) < count*chain.length {
			room = make([]float64, count*chain.length)
		}
		for draw := range chain.length {
			part, err := chain.part(draw, first, scratch)
			if err != nil {
				return nil, err
			}
			for i, x := range part {
				room[i*chain.length+draw] = x
			}
		}
		for i := range columns {
			columns[i], room = append(columns[i], slices.Clip(room[:chain.length])), room[chain.length:]
		}
	}
	return columns, nil
}

func (m memoryPhase) Rows(_ context.Context, chain int, visit func([]float64) error) error {
	scratch := make([]float64, m[chain].width)
	for draw := range m[chain].length {
		row, err := m[chain].part(draw, 0, scratch)
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

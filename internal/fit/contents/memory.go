package contents

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/storage/entry"
)

// Memory is the [Sink] of a fit outside any workspace.
type Memory struct {
	entries memoryKeeper
	spills  bool

	mu               sync.Mutex
	sampling, warmup memoryPhase
}

// NewMemory readies memory for the fit of a request, as [Inputs] takes it. With spills, draws go to a temporary
// file if they are many, which suits those that a check makes for itself and nobody has asked to hold.
func NewMemory(request any, s *target.Source, spills bool) (*Memory, error) {
	m := &Memory{spills: spills}
	inputs, err := Inputs(request, s)
	for _, e := range inputs {
		m.entries.Store(entryKey{e.Kind, e.Name}, e.Value)
	}
	return m, err
}

// Put keeps an output.
func (m *Memory) Put(ctx context.Context, name string, content []byte) error {
	return m.entries.Put(ctx, entry.Entry{Kind: entry.Output, Name: name, Value: content})
}

// Appender returns where one phase of a chain goes.
func (m *Memory) Appender(warmup bool, chain, width int) Appender {
	m.mu.Lock()
	defer m.mu.Unlock()
	phase := &m.sampling
	if warmup {
		phase = &m.warmup
	}
	for len(*phase) <= chain {
		*phase = append(*phase, &memoryChain{width: width, spills: m.spills})
	}
	return (*phase)[chain]
}

// Open returns the contents, with the draws that have been recorded so far.
func (m *Memory) Open(ctx context.Context, about About) (*Fit, error) {
	// The draws come first: the variables were recorded before any of them.
	m.mu.Lock()
	sampling, warmup := m.sampling.snapshot(), m.warmup.snapshot()
	m.mu.Unlock()
	return Open(ctx, about, &m.entries, sampling.phase(), warmup.phase())
}

// CopyTo records a finished fit that lives in memory once more, as it was recorded there.
func (f *Fit) CopyTo(ctx context.Context, sink Sink) (err error) {
	keeper, inMemory := f.Keeper.(*memoryKeeper)
	if !inMemory {
		return errors.New("the fit is in a workspace already")
	}
	for key, value := range keeper.Range {
		if key := key.(entryKey); key.kind == entry.Output {
			err = errors.Join(err, sink.Put(ctx, key.name, value.([]byte)))
		}
	}
	for i, phase := range []Phase{f.sampling, f.warmup} {
		for chain := 0; chain < len(phase.Lengths) && err == nil; chain++ {
			out := sink.Appender(i == 1, chain, phase.Width)
			err = phase.Source.Rows(ctx, chain, func(row []float64) error { return out.Append(ctx, row) })
			err = cmp.Or(err, out.Flush(ctx))
		}
	}
	return err
}

type entryKey struct {
	kind entry.Kind
	name string
}

// memoryKeeper is a [Keeper] that maps an entryKey to its bytes.
type memoryKeeper struct{ sync.Map }

func (k *memoryKeeper) Get(_ context.Context, kind entry.Kind, name string) ([]byte, error) {
	value, _ := k.Load(entryKey{kind, name})
	content, _ := value.([]byte)
	return content, nil
}

func (k *memoryKeeper) Put(_ context.Context, e entry.Entry) error {
	k.Store(entryKey{e.Kind, e.Name}, e.Value)
	return nil
}

func (k *memoryKeeper) Remove(_ context.Context, kind entry.Kind, name string) error {
	k.Delete(entryKey{kind, name})
	return nil
}

func (*memoryKeeper) SameData(context.Context) ([]Keeper, error) { return nil, nil }

func (*memoryKeeper) CheckDraws(context.Context) error { return nil }

func (*memoryKeeper) Lend(ctx context.Context) context.Context { return ctx }

// mostHeld is how many values a chain that may spill keeps in memory.
const mostHeld = 1 << 18

// memoryChain holds draws one after another.
type memoryChain struct {
	// mu guards the appending of draws from a snapshot.
	mu            sync.Mutex
	width, length int
	rows          [][]float64
	// spills lets the draws after the first mostHeld values go to the overflow.
	spills   bool
	overflow *spillFile
}

func (c *memoryChain) Append(_ context.Context, row []float64) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.length++
	if !c.spills || c.length*c.width <= mostHeld {
		c.rows = append(c.rows, slices.Clone(row[:c.width]))
		return nil
	}
	if c.overflow == nil {
		c.overflow, err = newSpillFile()
		if err != nil {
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

// snapshot shares the rows, which never change once they are appended.
func (m memoryPhase) snapshot() (chains memoryPhase) {
	for _, c := range m {
		c.mu.Lock()
		chains = append(chains, &memoryChain{width: c.width, length: c.length, rows: c.rows, overflow: c.overflow})
		c.mu.Unlock()
	}
	return chains
}

func (m memoryPhase) phase() Phase {
	p := Phase{Source: m}
	for _, chain := range m {
		p.Lengths = append(p.Lengths, chain.length)
		if chain.length > 0 {
			p.Width = chain.width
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

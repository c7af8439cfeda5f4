package target

import (
	"context"
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/base/lists"
	"github.com/mixwell/mixwell/internal/engine/vec"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stats/draws"
	"github.com/mixwell/mixwell/internal/storage/exchange"
)

// Layout is the order of a stored draw: the algorithm's leading columns, and
// then the target's variables.
type Layout struct {
	Target  *Target
	Leading []draws.Variable
	// direct means that the variables are the writer's row as it stands.
	direct bool
	// Warm-up keeps warmupWidth columns: the leading ones, and the variables that
	// inWarmup lists. warmupGenerates is set if some of them, as in a formula model,
	// are the program's generated quantities.
	WarmupWidth     int
	inWarmup        []draws.Variable
	warmupGenerates bool
}

// Layout puts an algorithm's leading columns before the target's variables.
func (t *Target) Layout(leading []string) *Layout {
	l := &Layout{Target: t, Leading: lists.Map(leading, exchange.Variable), direct: len(t.Variables) == t.Width}
	for i, v := range t.Variables {
		l.direct = l.direct && v.Column == i
	}
	kept := WarmupVariables(t.Variables)
	l.inWarmup, l.WarmupWidth = table.Pick(t.Variables, kept), len(leading)+len(kept)
	l.warmupGenerates = slices.ContainsFunc(l.inWarmup, func(v draws.Variable) bool { return v.Column >= t.Settled })
	return l
}

// Width returns the number of columns of a draw after warm-up.
func (l *Layout) Width() int { return len(l.Leading) + len(l.Target.Variables) }

// RowMaker makes the stored draws of one chain. The caller fills in the leading
// columns, and the row is reused.
type RowMaker struct {
	*Layout
	writer, warmupWriter Writer
	row, values          []float64
	warmupRow            []float64
	rejected             func(error)
}

// NewRowMaker passes each rejection in generated quantities to rejected.
func (l *Layout) NewRowMaker(ctx context.Context, seed uint64, chain int, rejected func(error)) *RowMaker {
	m := &RowMaker{Layout: l, row: make([]float64, l.Width()), warmupRow: make([]float64, l.WarmupWidth), rejected: rejected}
	m.writer = l.Target.NewWriter(ctx, NewRand(seed, chain, generatedStream))
	if l.warmupGenerates {
		m.warmupWriter = l.Target.NewWriter(ctx, NewRand(seed, chain, warmupStream))
	}
	m.values = m.row[len(l.Leading):]
	if !l.direct {
		m.values = make([]float64, l.Target.Width)
	}
	return m
}

// Draw returns the row of a draw at x.
func (m *RowMaker) Draw(x []float64) ([]float64, error) {
	err := m.write(m.writer, x)
	if !m.direct {
		m.arrange(m.row, m.Target.Variables)
	}
	return m.row, err
}

// Warmup returns the row of a draw of warm-up at x.
func (m *RowMaker) Warmup(x []float64) (row []float64, err error) {
	if m.warmupGenerates {
		err = m.write(m.warmupWriter, x)
	} else {
		err = m.writer.WriteParameters(x, m.values[:m.Target.Settled])
	}
	m.arrange(m.warmupRow, m.inWarmup)
	return m.warmupRow, err
}

// write fills values. As in CmdStan, a draw whose generated quantities are
// rejected keeps its parameters and has NaN for the rest.
func (m *RowMaker) write(w Writer, x []float64) error {
	err := w.Write(x, m.values)
	if err == nil || !sampler.Recoverable(err) {
		return err
	}
	m.rejected(err)
	vec.Fill(m.values[m.Target.Settled:], math.NaN())
	return nil
}

func (m *RowMaker) arrange(row []float64, variables []draws.Variable) {
	for i := range variables {
		row[len(m.Leading)+i] = m.values[variables[i].Column]
	}
}

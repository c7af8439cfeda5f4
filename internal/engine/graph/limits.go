package graph

import (
	"cmp"
	"fmt"

	"github.com/mixwell/mixwell/internal/base/budget"
	"github.com/mixwell/mixwell/internal/base/turns"
)

// Limits on one graph, which keep its references within 32 bits.
const (
	MaxNodes = 1 << 27
	MaxTerms = 1 << 28
)

// Limits on the product of the three sizes of one matrix operation, in a process
// that has a budget. Such an operation cannot be stopped half way.
const (
	MaxDirectWork    = 4000 * 4000 * 4000 // products, solutions and factorisations
	MaxIterativeWork = 1000 * 1000 * 1000 // eigenvalues, singular values and exponentials
)

// Rough sizes in bytes, for the budget.
const (
	NumberSize = 8
	nodeSize   = 64 // with its constants and its place in the tables
	termSize   = 12
	// routineCopies is how many times its operands and results a routine may hold.
	routineCopies = 4
)

// Charge aborts if the evaluation is cancelled, or if that many more bytes do
// not fit in the process's budget. It also lets other work take its turn.
func (b *Builder) Charge(bytes int) {
	if b.env.Context == nil {
		return
	}
	if err := cmp.Or(turns.Yield(b.env.Context), b.meter.Reserve(bytes)); err != nil {
		panic(abort{routineError(err, max(0, b.classes.site))})
	}
}

// poll is called with the index of a long loop's round, and now and then does as Charge does.
func (b *Builder) poll(round int) {
	if round&(1<<12-1) == 1<<12-1 {
		b.Charge(0)
	}
}

// work counts n operations on known values, which leave no nodes to be counted.
func (b *Builder) work(n int) {
	const batch = 1 << 12
	b.worked += n
	if b.worked > batch {
		b.worked = 0
		b.Charge(batch)
	}
}

// LimitWork aborts if the process has a budget and m·k·n is past most.
func (b *Builder) LimitWork(what string, m, k, n, most int) {
	if float64(m)*float64(k)*float64(n) > float64(most) && budget.Limited() {
		b.Abort(&Failure{Site: b.classes.site, Fatal: true, Cause: fmt.Sprintf(
			"this %s takes %d × %d × %d steps, and a server's limit for one is %d; `mixwell fit` has none", what, m, k, n, most)})
	}
}

func (b *Builder) checkSize(size, limit int, what string) {
	if size >= limit {
		panic(abort{&Failure{Site: max(0, b.classes.site), Fatal: true,
			Cause: fmt.Sprintf("the model needs more than %d %s per evaluation, which is the limit", limit, what)}})
	}
}

// bytes returns about how much memory the call's routine takes.
func (c *call) bytes() int {
	numbers := c.outputs
	for _, xs := range c.in {
		numbers += len(xs)
	}
	return numbers * routineCopies * NumberSize
}

// refused is a machine for which there was no memory.
type refused struct{ err error }

func (r refused) Run(_, _ []float64) error { return r.err }

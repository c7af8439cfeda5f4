package graph

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/special"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

var opLogOfTotal = Define(Unary("log_of_total", special.Log, vec.Log, nil))

func init() {
	table[opLogOfTotal].Total = func(x, _ []float64) float64 { return vec.SumLog(x) }
	// The floor keeps the derivative 0, not NaN, when all the terms are -Inf.
	table[opLogOfTotal].Partial = func(b *Builder, args [3]Real, _ Real, _ int) Real { return b.Inv(b.Max(args[0], One)) }
}

// LogSumExp returns log(eˣ + eʸ).
func (b *Builder) LogSumExp(x, y Real) Real {
	if b.carries(x) || b.carries(y) {
		return b.carryTotals([]Real{x, y})
	}
	return b.apply(opLogSumExp, x, y, b.Apply(opOdds, x, y))
}

// LogSumExpAll returns the logarithm of the sum of the exponentials of xs.
func (b *Builder) LogSumExpAll(xs []Real) Real {
	switch {
	case len(xs) == 0:
		return Const(math.Inf(-1))
	case len(xs) == 1:
		return xs[0]
	case len(xs) == 2:
		return b.LogSumExp(xs[0], xs[1])
	case slices.ContainsFunc(xs, b.carries):
		return b.carryTotals(xs)
	}
	shift, weights := b.ShiftedExp(xs)
	return b.Add(shift, b.Apply(opLogOfTotal, b.Sum(weights)))
}

// ShiftedExp returns the largest of xs, carrying no derivative, and
// exp(x - largest) for each x: the stable core of softmax and log-sum-exp.
func (b *Builder) ShiftedExp(xs []Real) (shift Real, weights []Real) {
	shift = b.peak(xs)
	return shift, b.expBelow(xs, shift)
}

func (b *Builder) peak(xs []Real) Real {
	largest := b.Reduce(xs, func(x, y Real) Real { return b.Apply(opPeak, x, y) })
	return b.Apply(opPeak, largest, Const(-math.MaxFloat64))
}

func (b *Builder) expBelow(xs []Real, shift Real) []Real {
	weights := make([]Real, len(xs))
	for i, x := range xs {
		weights[i] = b.Exp(b.Sub(x, shift))
	}
	return weights
}

// In a recurrence of log-sum-exp each step waits for a logarithm and then for
// exponentials. But exp(rest + log(total)) is exp(rest)·total. Written so, the shifts
// recur by sums and maxima alone, the totals linearly, and the exponentials between
// them are one array operation. A total is at least 1 unless its sum is -Inf, and
// its logarithm is taken after all before it could overflow.

// carry describes the total of such a step.
type carry struct {
	bound float64 // on its value
	epoch int32   // how often the logarithms have been taken
}

const (
	plainBound   = 0x1p32 // on the total of an ordinary log-sum-exp
	largestBound = 0x1p300
	summandDepth = 5 // how many additions are looked through
)

// logSummand returns the one summand of x that is the logarithm of a sum, or -1.
func (b *Builder) logSummand(x ref, depth int) (found ref, count int) {
	if x < 0 || depth == 0 {
		return -1, 0
	}
	n := b.node(x)
	switch n.op {
	case opLogOfTotal, opLogSumExp:
		return x, 1
	case opAdd, opSub:
		first, m := b.logSummand(n.x, depth-1)
		second, k := b.logSummand(n.y, depth-1)
		switch {
		case m == 1 && k == 0:
			return first, 1
		case m == 0 && k == 1 && n.op == opAdd:
			return second, 1
		}
		return -1, m + k
	}
	return -1, 0
}

// carries reports whether x is from a step of such a recurrence. Sums of two, which
// have a more exact form, must be nested a few deep first.
func (b *Builder) carries(x Real) bool {
	const nesting = 3
	return b.passes&CarryTotals != 0 && !x.Known() && !b.guarded() && b.holdsTotal(x.id(), nesting)
}

func (b *Builder) holdsTotal(x ref, nesting int) bool {
	found, _ := b.logSummand(x, summandDepth)
	if found < 0 {
		return false
	}
	n := b.node(found)
	return n.op == opLogOfTotal || nesting == 0 || b.holdsTotal(n.x, nesting-1) || b.holdsTotal(n.y, nesting-1)
}

// without returns x less its summand.
func (b *Builder) without(x, summand ref, depth int) Real {
	if x == summand {
		return Zero
	}
	n := *b.node(x)
	found, _ := b.logSummand(n.x, depth-1)
	if found != summand {
		return b.Add(b.real(n.x), b.without(n.y, summand, depth-1))
	}
	rest := b.without(n.x, summand, depth-1)
	if n.op == opSub {
		return b.Sub(rest, b.real(n.y))
	}
	return b.Add(rest, b.real(n.y))
}

func (b *Builder) carryTotals(xs []Real) Real {
	logs, totals := slices.Repeat([]ref{-1}, len(xs)), slices.Repeat([]Real{One}, len(xs))
	var sum carry
	for i, x := range xs {
		c := carry{bound: 1}
		if !x.Known() {
			found, _ := b.logSummand(x.id(), summandDepth)
			if found >= 0 && b.node(found).op == opLogOfTotal {
				logs[i], totals[i] = found, nodeReal(b.node(found).x)
				c = b.carried[totals[i].id()]
				if c.bound == 0 {
					c.bound = plainBound
				}
			}
		}
		sum = carry{sum.bound + c.bound, max(sum.epoch, c.epoch)}
	}
	restart := sum.bound > largestBound
	if restart {
		sum = carry{float64(len(xs)), sum.epoch + 1}
	}
	// Each stage of each epoch has classes of its own, so that they form no cycle.
	const stages = 4
	stage := func(i int32) { b.classes.part = stages*sum.epoch + i }
	defer func() { b.classes.part = 0 }()

	stage(1)
	rests := slices.Clone(xs)
	for i, log := range logs {
		if log >= 0 {
			rests[i] = b.without(xs[i].id(), log, summandDepth)
			if restart {
				rests[i], totals[i] = b.Add(rests[i], nodeReal(log)), One
			}
		}
	}
	stage(2)
	shift := b.peak(rests)
	stage(3)
	weights := b.expBelow(rests, shift)
	stage(4)
	total := b.Dot(weights, totals)
	if b.carried == nil {
		b.carried = map[ref]carry{}
	}
	b.carried[total.id()] = sum
	return b.Add(shift, b.Apply(opLogOfTotal, total))
}

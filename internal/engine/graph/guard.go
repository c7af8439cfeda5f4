package graph

import (
	"math"
	"slices"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Guard is the condition under which the code being described runs.
//
// Both sides of a branch on an unknown value are computed. To keep the side
// that is not taken harmless, its checks and routines are skipped, and each
// value that enters an operation that is not linear passes a gate, select(condition, x, 1), whose derivative
// is exactly 0 when the condition is false, whatever NaN arises inside.
type Guard struct {
	condition Real
	start     ref   // nodes from here on are inside, unless flagged as ungated
	round     int32 // of the innermost unrolled loop. Each has its own classes, whose members are the loops side by side
}

// Condition returns 1 where the code being described runs, and 0 elsewhere.
func (b *Builder) Condition() Real { return b.guard.condition }

func (b *Builder) guarded() bool { return b.guard.condition != One }

// Within makes condition, 0 or 1, the guard of what follows, and returns the
// guard before. The condition must imply that of any guard restored later.
func (b *Builder) Within(condition Real) Guard {
	previous := b.guard
	b.guard = Guard{condition, ref(b.nodes.size), previous.round}
	return previous
}

// Restore returns to a guard that Within replaced.
func (b *Builder) Restore(g Guard) { b.guard = g }

// If returns yes() where condition, 0 or 1, is 1, and no() elsewhere.
func (b *Builder) If(condition Real, yes, no func() Real) Real {
	if condition.Known() {
		if condition.Float() != 0 {
			return yes()
		}
		return no()
	}
	outer := b.Within(b.And(b.guard.condition, condition))
	x := yes()
	b.Within(b.And(outer.condition, b.Not(condition)))
	y := no()
	b.Restore(outer)
	return b.Merge(condition, x, y)
}

// Merge is Select for values that leave a guarded region: neither is gated.
func (b *Builder) Merge(condition, yes, no Real) Real {
	switch {
	case yes == no:
		return yes
	case condition.Known() || b.eager:
		if condition.Float() != 0 && (condition.Known() || b.Not(condition) == Zero) {
			return yes
		}
		return no
	case yes == One && no == Zero && b.isTruth(condition.id(), 4):
		return condition
	case !yes.Known() && b.selects(yes.id(), condition, no):
		return yes
	}
	before := b.nodes.size
	result := b.share(opSelect, condition, yes, no)
	if b.nodes.size > before {
		b.node(ref(before)).flags |= flagUngated
	}
	return result
}

// MayChooseInfinity reports whether x is a choice, at any depth, of which one side is an infinite number.
func (b *Builder) MayChooseInfinity(x Real) bool {
	if b.eager {
		return false // it has chosen already
	}
	for pending, looked := []Real{x}, 0; len(pending) > 0 && looked < 100; looked++ {
		x, pending = pending[0], pending[1:]
		if x.Known() {
			if looked > 0 && math.IsInf(x.Float(), 0) {
				return true
			}
			continue
		}
		n := b.node(x.id())
		if n.op == opSelect {
			pending = append(pending, b.real(n.ifTrue()), b.real(n.ifFalse()))
		} else if n.op == opLookup && !vec.AllFinite(b.tableOf(n)) {
			return true
		}
	}
	return false
}

func (b *Builder) isOutside(x Real) bool {
	return !x.Known() && (x.id() < b.guard.start || b.node(x.id()).flags&flagUngated != 0)
}

func (b *Builder) gate(x Real) Real {
	if !b.isOutside(x) {
		return x
	}
	return b.share(opSelect, b.guard.condition, x, One)
}

// hasFiniteSlopes reports whether op passes back an adjoint of 0 as 0, whatever its first argument.
func hasFiniteSlopes(op Op, y Real) bool {
	return op == opAdd || op == opSub || op == opAbs || op == opMin || op == opMax || op == opMul && Finite.Contains(y.Float())
}

// deferGate leaves the gates of such an operation's arguments to its result, which may never need one.
func (b *Builder) deferGate(result Real, args ...Real) Real {
	if b.guarded() && !result.Known() && !b.isOutside(result) && slices.ContainsFunc(args, b.isOutside) {
		b.node(result.id()).flags |= flagUngated
	}
	return result
}

func (b *Builder) gateAll(xs []Real) []Real {
	gated := make([]Real, len(xs))
	for i, x := range xs {
		gated[i] = b.gate(x)
	}
	return gated
}

// isTruth reports whether r is a comparison, or a choice among those and 0 and 1.
func (b *Builder) isTruth(r ref, depth int) bool {
	if r < 0 {
		return b.real(r) == Zero || b.real(r) == One
	}
	n := b.node(r)
	return n.op == opLess || n.op == opLessEqual || n.op == opEqual ||
		n.op == opSelect && depth > 0 && b.isTruth(n.ifTrue(), depth-1) && b.isTruth(n.ifFalse(), depth-1)
}

// selects reports whether a node is already no wherever the condition fails.
func (b *Builder) selects(id ref, condition, no Real) bool {
	n := b.node(id)
	return n.op == opSelect && n.condition() == condition.id() && b.real(n.ifFalse()) == no
}

// Guard returns the guard in force, for a later Restore.
func (b *Builder) Guard() Guard { return b.guard }

// Current returns x as the guard in force sees it. What was assigned under a
// condition that still holds is known again, such as a counter in a while loop.
func (b *Builder) Current(x Real) Real {
	if !b.guarded() {
		return x
	}
	return b.current(x)
}

func (b *Builder) current(x Real) Real {
	for !x.Known() {
		n := b.node(x.id())
		if n.op != opSelect || !b.implied(n.condition()) {
			break
		}
		x = b.real(n.ifTrue())
	}
	return x
}

// implied reports whether condition is among the last few that narrowed the guard.
func (b *Builder) implied(condition ref) bool {
	guard := b.guard.condition
	for depth := 0; depth < 8 && !guard.Known(); depth++ {
		n := b.node(guard.id())
		if guard.id() == condition {
			return true
		}
		if n.op != opSelect || n.ifFalse() != zeroRef {
			break
		}
		guard = b.real(n.condition())
	}
	return false
}

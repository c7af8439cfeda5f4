package graph

import (
	"fmt"
	"math"

	"github.com/mixwell/mixwell/internal/engine/vec"
)

// Domain is a closed interval with its description. NaN is in no domain.
type Domain struct {
	Min, Max float64
	Text     string // completes "must be …"
}

// The usual domains.
var (
	Number            = Domain{math.Inf(-1), math.Inf(1), "a number"}
	Finite            = Domain{-math.MaxFloat64, math.MaxFloat64, "finite"}
	Positive          = Domain{math.SmallestNonzeroFloat64, math.Inf(1), "positive"}
	PositiveFinite    = Domain{math.SmallestNonzeroFloat64, math.MaxFloat64, "positive and finite"}
	NonNegative       = Domain{0, math.Inf(1), "at least 0"}
	NonNegativeFinite = Domain{0, math.MaxFloat64, "at least 0 and finite"}
	Probability       = Domain{0, 1, "between 0 and 1"}
)

// Contains reports whether x is in the domain.
func (d Domain) Contains(x float64) bool { return d.Min <= x && x <= d.Max }

// rule is what a check demands. With no Text in its domain, subject is the
// whole statement of the problem.
type rule struct {
	domain            Domain
	function, subject string
}

func (r rule) failure(site Site, value float64) *Failure {
	f := &Failure{Site: site, Cause: r.subject, OutOfDomain: true, marginal: r.domain.isMarginal(value)}
	if r.domain.Text != "" {
		f.Cause += " must be " + r.domain.Text
		f.Detail = fmt.Sprintf("but is %g", value)
	}
	if r.function != "" {
		f.Cause = r.function + ": " + f.Cause
	}
	return f
}

// Check fails the evaluation unless x is in the domain, with a message such as
// "normal: scale must be positive, but is 0".
func (b *Builder) Check(x Real, d Domain, function, subject string) {
	switch {
	case x.Known() && d.Contains(x.Float()):
	case b.eager || x.Known() && !b.guarded():
		v := b.number(x)
		if !d.Contains(v) {
			b.Abort(rule{d, function, subject}.failure(b.classes.site, v))
		}
		if b.replayable {
			b.note(opCheck, 0, x, Const(d.Min), Const(d.Max))
		}
	case b.guarded():
		b.check(b.Merge(b.guard.condition, x, Const(d.Min)), &rule{d, function, subject})
	case b.passes&NarrowChecks != 0 && d.Min == Finite.Min && d.Max == Finite.Max:
		b.checkSources(x.id(), flagFinite, &rule{d, function, subject}, 0)
	case b.passes&NarrowChecks != 0 && d.Min == Number.Min && d.Max == Number.Max:
		b.checkSources(x.id(), flagNumber, &rule{d, function, subject}, 0)
	default:
		b.check(x, &rule{d, function, subject})
	}
}

// Require fails the evaluation where condition, 0 or 1, is 0, with the message
// "function: problem".
func (b *Builder) Require(condition Real, function, problem string) {
	b.Check(condition, Domain{Min: 1, Max: 1}, function, problem)
}

// checkSources moves a check for NaN or infinity from a sum or product to its
// operands, through which either would have spread. That leaves K checks of
// coefficients in place of N checks of a linear predictor, which need then not
// be computed. Overflow within the sum goes unnamed; it makes the result
// non-finite all the same.
func (b *Builder) checkSources(id ref, flag uint8, r *rule, depth int) {
	n := b.node(id)
	if n.flags&(flag|flagFinite) != 0 {
		return
	}
	n.flags |= flag
	if depth > 64 || !b.spreadsNonFinite(n) {
		b.check(nodeReal(id), r)
		return
	}
	b.eachOperand(id, func(operand ref) { b.checkSources(operand, flag, r, depth+1) })
}

// spreadsNonFinite reports whether n is finite just when its operands are,
// overflow aside.
func (b *Builder) spreadsNonFinite(n *node) bool {
	finite := func(a ref) bool { return a >= 0 || Finite.Contains(b.constant(a)) }
	switch n.op {
	case opAdd, opSub, opMul:
		return finite(n.x) && finite(n.y)
	case opLinear:
		_, weights := b.linearTerms(n)
		return finite(n.intercept()) && vec.AllFinite(weights)
	}
	return false
}

func (b *Builder) check(x Real, r *rule) {
	index := b.ruleRef(r)
	if !x.Known() {
		equal := func(id ref) bool {
			n := b.node(id)
			return n.op == opCheck && n.checked() == x.id() && n.ruleIndex() == index
		}
		if b.existing(x.id(), false, func() uint64 { return mix(x.bits, uint64(index)) }, equal) != 0 {
			return
		}
	}
	key := classKey{site: b.classes.site, op: opCheck, args: [3]int32{int32(index)}}
	if !x.Known() {
		key.args[1] = b.node(x.id()).class
	}
	b.effects = append(Doubled(b.effects, 1), b.push(opCheck, b.classes.find(key, 0), operands{x: b.ref(x), y: index}))
}

func (b *Builder) ruleRef(r *rule) ref {
	for i := len(b.rules) - 1; i >= max(0, len(b.rules)-4); i-- { // a loop reuses its last few
		if b.rules[i] == *r {
			return ref(i)
		}
	}
	index, ok := b.ruleIndex[*r]
	if !ok {
		if b.ruleIndex == nil {
			b.ruleIndex = map[rule]ref{}
		}
		index = ref(len(b.rules))
		b.rules, b.ruleIndex[*r] = append(b.rules, *r), index
	}
	return index
}

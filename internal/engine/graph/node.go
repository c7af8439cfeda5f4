package graph

// ref is a node's index or, when negative, the complement of an index into the
// builder's constants.
type ref int32

const zeroRef = ^ref(0)

// node is one scalar operation. An element-wise one reads its operands as x, y and
// z, of which the unused are the constant 0. The others name theirs below.
type node struct {
	operands
	class   int32
	op      Op
	flags   uint8
	repeats uint8 // how often it was asked for again, up to 255
}

type operands struct{ x, y, z ref }

func (o operands) all() [3]ref { return [3]ref{o.x, o.y, o.z} }

// A linear node is intercept + Σ weight·term, over termCount places of the term store.
func (o operands) intercept() ref { return o.x }
func (o operands) firstTerm() ref { return o.y }
func (o operands) termCount() ref { return o.z }

// A select is ifTrue where condition is not 0, and ifFalse elsewhere.
func (o operands) condition() ref { return o.x }
func (o operands) ifTrue() ref    { return o.y }
func (o operands) ifFalse() ref   { return o.z }

// A check applies one of the builder's rules to a value.
func (o operands) checked() ref   { return o.x }
func (o operands) ruleIndex() ref { return o.y }

// A call node stands for one of the builder's calls. Its results follow it in order, and each reads it.
func (o operands) callIndex() ref { return o.x }
func (o operands) resultOf() ref  { return o.x }

// A look-up reads one of the builder's tables at the position x. The table's index is a constant.
func (o operands) tableIndex() ref { return o.y }

const (
	flagUngated     = 1 << iota // made without gating its arguments; see guard.go
	flagFinite                  // already checked to be finite
	flagNumber                  // already checked not to be NaN
	flagKept                    // not to be merged into the sums that read it
	flagScaled                  // multiplied by data
	flagCoefficient             // multiplied by several different data
	flagReadOnce                // set by compact
	flagFused                   // a product that a sum computes, or such a sum; see fuse.go
)

// eachOperand calls visit for each node that the node id reads.
func (b *Builder) eachOperand(id ref, visit func(ref)) {
	n := b.node(id)
	switch n.op {
	case opInput:
	case opLinear:
		terms, _ := b.linearTerms(n)
		for _, t := range terms {
			if n.flags&flagFused != 0 && b.isFused(t) {
				b.eachOperand(t, visit)
			} else {
				visit(t)
			}
		}
	case opCall:
		b.calls[n.callIndex()].eachOperand(visit)
	case opCheck:
		if n.checked() >= 0 {
			visit(n.checked())
		}
	case opResult:
		visit(n.resultOf())
	default:
		for _, a := range n.all() {
			if a >= 0 {
				visit(a)
			}
		}
	}
}

// countUses returns, for each node, how often the roots, the effects and the
// nodes that they need read it. A count of 0 marks a dead node.
func (b *Builder) countUses(roots []Real) []int32 {
	uses := make([]int32, b.nodes.size)
	use := func(id ref) { uses[id]++ }
	eachNode(roots, use)
	for _, e := range b.effects {
		use(e)
	}
	for id := b.nodes.size - 1; id >= 0; id-- {
		b.poll(id)
		if uses[id] > 0 {
			b.eachOperand(ref(id), use)
		}
	}
	return uses
}

// eachNode calls visit for each of xs that is a node.
func eachNode(xs []Real, visit func(ref)) {
	for _, x := range xs {
		if !x.Known() {
			visit(x.id())
		}
	}
}

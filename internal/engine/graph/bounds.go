package graph

// Bounds returns the least and the greatest value that x can have, if it is a counter:
// a value made from numbers and comparisons by choosing, adding and subtracting.
func (b *Builder) Bounds(x Real) (low, high float64, ok bool) {
	if x.Known() {
		return x.Float(), x.Float(), true
	}
	const mostNodes = 1 << 12
	type interval struct{ low, high float64 }
	seen := map[ref]interval{}
	ok = true
	var of func(r ref) interval
	of = func(r ref) (i interval) {
		if r < 0 {
			return interval{b.constant(r), b.constant(r)}
		}
		i, found := seen[r]
		ok = ok && len(seen) < mostNodes
		if found || !ok {
			return i
		}
		seen[r] = i // counts the nodes under way too
		switch n := b.node(r); n.op {
		case opLess, opLessEqual, opEqual:
			i = interval{0, 1}
		case opSelect:
			yes, no := of(n.ifTrue()), of(n.ifFalse())
			i = interval{min(yes.low, no.low), max(yes.high, no.high)}
		case opAdd:
			x, y := of(n.x), of(n.y)
			i = interval{x.low + y.low, x.high + y.high}
		case opSub:
			x, y := of(n.x), of(n.y)
			i = interval{x.low - y.high, x.high - y.low}
		default:
			ok = false
		}
		seen[r] = i
		return i
	}
	i := of(x.id())
	return i.low, i.high, ok
}

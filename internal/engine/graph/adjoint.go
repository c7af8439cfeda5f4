package graph

// adjoints holds, for each node, the summands of its adjoint: as a linked list or,
// if they will be many, as the terms of the sum that they will become.
type adjoints struct {
	first    []int32 // by node: 0 for none, a summand, or the complement of an index into long
	summands paged[summand]
	free     int32 // summands that have been added up, for reuse
	long     []longAdjoint
}

// scaled is weight·factor. Keeping the weight apart folds the constants of the
// chain rule into the sums that end it.
type scaled struct {
	weight float64
	factor Real
}

type summand struct {
	weight float64
	factor ref // negative for the number 1
	next   int32
}

// longAdjoint fills its terms from the end, as the nodes are visited backwards.
type longAdjoint struct {
	room, from, end ref // room is reserved at the first summand
	constant        float64
	reached         bool
}

// startAdjoints makes every adjoint 0, before the derivative of y is taken.
func (b *Builder) startAdjoints(y Real) {
	a := &b.adjoints
	a.summands.push(summand{})
	a.first = b.countUses([]Real{y})
	for id, uses := range a.first {
		a.first[id] = 0
		if uses >= longSum {
			a.first[id], a.long = ^int32(len(a.long)), append(a.long, longAdjoint{room: ref(uses)})
		}
	}
}

func (a *adjoints) reached(id ref) bool {
	first := a.first[id]
	return first > 0 || first < 0 && a.long[^first].reached
}

func (b *Builder) accumulate(id ref, s scaled) {
	if id < 0 || b.careful && s.weight == 0 {
		return
	}
	a := &b.adjoints
	if a.first[id] < 0 {
		b.accumulateLong(&a.long[^a.first[id]], s)
		return
	}
	entry := summand{s.weight, s.factor.id(), a.first[id]}
	if s.factor.Known() {
		entry.weight, entry.factor = s.weight*s.factor.Float(), -1
		head := a.summands.at(a.first[id])
		if head.factor < 0 {
			head.weight += entry.weight
			return
		}
	}
	if a.free == 0 {
		a.first[id] = a.summands.push(entry)
		return
	}
	reused := a.summands.at(a.free)
	a.first[id], a.free, *reused = a.free, reused.next, entry
}

func (b *Builder) accumulateLong(l *longAdjoint, s scaled) {
	l.reached = true
	if s.factor.Known() {
		l.constant += s.weight * s.factor.Float()
		return
	}
	if l.end == 0 {
		l.end = b.reserveTerms(int(l.room)) + l.room
		l.from = l.end
	}
	l.from--
	terms, weights := b.terms.at(l.from, 1)
	terms[0], weights[0] = s.factor.id(), s.weight
}

// adjoint adds up the summands of a node's adjoint.
func (b *Builder) adjoint(id ref) scaled {
	a := &b.adjoints
	first := a.first[id]
	if first < 0 {
		l := &a.long[^first]
		if l.from == l.end {
			return scaled{l.constant, One}
		}
		return scaled{1, b.pushLinear(operands{b.ref(Const(l.constant)), l.from, l.end - l.from})}
	}
	constant := 0.0
	for i := a.first[id]; i != 0; {
		s := a.summands.at(i)
		if s.factor < 0 {
			constant += s.weight
		} else {
			b.open.add(s.factor, s.weight)
		}
		i, s.next, a.free = s.next, a.free, i
	}
	a.first[id] = 0
	switch {
	case len(b.open.terms) == 0:
		return scaled{constant, One}
	case len(b.open.terms) == 1 && constant == 0:
		defer b.open.reset()
		return scaled{b.open.weights[0], nodeReal(b.open.terms[0])}
	}
	return scaled{1, b.closeLinear(constant, false)}
}

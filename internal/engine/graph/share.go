package graph

import (
	"math"
	"math/bits"
)

// sharedTable finds an existing node by its contents, by open addressing.
type sharedTable struct {
	slots []sharedSlot
	count int
}

// sharing finds the nodes that exist already.
type sharing struct {
	// firstUser is, by node, the first one made with it as the newest argument.
	// Most nodes have one user, so most look-ups never touch a table.
	firstUser paged[ref]
	all       sharedTable
	// recent takes over the products of coefficients and data in a large graph. They
	// are many and seldom repeat, so it forgets them rather than outgrow the cache.
	recent sharedTable
}

const mostRecent = 3 << 15

func (s *sharing) table(isColumn bool) *sharedTable {
	if !isColumn || s.all.count < mostRecent/2 {
		return &s.all
	}
	if s.recent.count == mostRecent {
		clear(s.recent.slots)
		s.recent.count = 0
	}
	return &s.recent
}

type sharedSlot struct {
	hash uint32
	id   ref // 0 is empty: node 0 has no arguments, so it is never looked up
}

func mix(h, x uint64) uint64 {
	hi, lo := bits.Mul64(h^x^0x2d358dccaa6c78a5, 0x9e3779b97f4a7c15)
	return hi ^ lo
}

func hashReals(h uint64, xs []Real) uint64 {
	for _, x := range xs {
		h = mix(h, x.bits)
	}
	return h
}

// find returns the node that satisfies equal. If there is none it returns 0
// and files next, the node that the caller is about to make, under the hash.
func (t *sharedTable) find(hash uint32, next ref, equal func(ref) bool) ref {
	if 4*t.count >= 3*len(t.slots) {
		t.grow()
	}
	mask := uint32(len(t.slots) - 1)
	for i := hash & mask; ; i = (i + 1) & mask {
		s := &t.slots[i]
		switch {
		case s.id == 0:
			*s = sharedSlot{hash, next}
			t.count++
			return 0
		case s.hash == hash && equal(s.id):
			return s.id
		}
	}
}

func (t *sharedTable) grow() {
	old := t.slots
	t.slots = make([]sharedSlot, max(256, 2*len(old)))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.id == 0 {
			continue
		}
		i := s.hash & mask
		for t.slots[i].id != 0 {
			i = (i + 1) & mask
		}
		t.slots[i] = s
	}
}

// existing returns a node that satisfies equal, among those whose newest
// argument is anchor. If it returns 0, the caller must push that node next.
func (b *Builder) existing(anchor ref, isColumn bool, hash func() uint64, equal func(ref) bool) ref {
	if b.passes&Share == 0 {
		return 0
	}
	for b.shared.firstUser.size <= int(anchor) {
		b.shared.firstUser.push(0)
	}
	next, first := ref(b.nodes.size), b.shared.firstUser.at(int32(anchor))
	switch {
	case *first == 0:
		*first = next
		return 0
	case equal(*first):
		return *first
	}
	return b.shared.table(isColumn).find(uint32(hash()), next, equal)
}

// share returns the node op(x, y, z), of which at least one argument is a node.
func (b *Builder) share(op Op, x, y, z Real) Real {
	args := [3]Real{x, y, z}
	found := b.existing(newest(args[:]), op == opMul && y.Known() && b.node(x.id()).flags&flagCoefficient != 0,
		func() uint64 { return hashReals(uint64(op), args[:]) },
		func(id ref) bool {
			n := b.node(id)
			return n.op == op && b.real(n.x) == x && b.real(n.y) == y && b.real(n.z) == z &&
				(op != opMul || !b.guarded() || b.classes.all[n.class].site == b.classes.site) // or k·x might leave a gap in a loop's class
		})
	if found != 0 {
		n := b.node(found)
		if n.repeats < math.MaxUint8 {
			n.repeats++
		}
		return nodeReal(found)
	}
	return b.emit(op, x, y, z)
}

func newest(xs []Real) ref {
	id := ref(0)
	for _, x := range xs {
		if !x.Known() {
			id = max(id, x.id())
		}
	}
	return id
}

package main

import (
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (u *unit) newLabel() operand.LabelRef {
	u.labels++
	return operand.LabelRef(fmt.Sprintf("w%d_%d", u.lanes, u.labels))
}

func (u *unit) place(l operand.LabelRef) { u.Label(string(l)) }

func (u *unit) base(slice string) reg.Register   { return u.Load(u.Param(slice).Base(), u.GP64()) }
func (u *unit) length(slice string) reg.Register { return u.Load(u.Param(slice).Len(), u.GP64()) }
func (u *unit) scalar(name string) vector        { return u.broadcast(address(u.Param(name))) }

func address(c gotypes.Component) operand.Mem {
	b, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return b.Addr
}

// word loads the 64 bits at offset from pointer.
func (u *unit) word(pointer reg.Register, offset int) reg.Register {
	r := u.GP64()
	u.MOVQ(operand.Mem{Base: pointer, Disp: offset}, r)
	return r
}

// slot is the place of one vector within a pass over slices.
type slot struct {
	index  reg.Register
	offset int
	tail   mask // the lanes that exist, if not all do
}

func (s slot) in(slice reg.Register) operand.Mem {
	if s.index == nil {
		return operand.Mem{Base: slice, Disp: s.offset}
	}
	return operand.Mem{Base: slice, Index: s.index, Scale: 8, Disp: s.offset}
}

// load reads a vector. Lanes past the end are 0.
func (u *unit) load(slice reg.Register, s slot) vector {
	v := u.fresh()
	switch {
	case s.tail == nil:
		u.VMOVUPD(s.in(slice), v)
	case u.wide():
		u.VMOVUPD_Z(s.in(slice), s.tail, v)
	default:
		u.VMASKMOVPD(s.in(slice), s.tail, v)
	}
	return v
}

// loadOr reads a vector. Lanes past the end come from filler.
func (u *unit) loadOr(slice reg.Register, s slot, filler func() vector) vector {
	if s.tail == nil {
		return u.load(slice, s)
	}
	return u.pick(s.tail, u.load(slice, s), filler())
}

func (u *unit) one() vector { return u.num(1) }

func (u *unit) store(slice reg.Register, s slot, v vector) {
	switch {
	case s.tail == nil:
		u.VMOVUPD(v, s.in(slice))
	case u.wide():
		u.VMOVUPD(v, s.tail, s.in(slice))
	default:
		u.VMASKMOVPD(v, s.tail, s.in(slice))
	}
}

// sweep covers n elements with blocks of the given numbers of vectors, largest
// first and ending in 1, and then with one masked vector. A body may jump to
// smaller to leave the rest to the next size.
func (u *unit) sweep(n reg.Register, blocks []int, body func(slots []slot, smaller operand.LabelRef)) {
	index, left := u.GP64(), u.GP64()
	u.XORQ(index, index)
	u.MOVQ(n, left)
	for _, block := range blocks {
		again, smaller := u.newLabel(), u.newLabel()
		size := operand.U8(block * u.lanes)
		slots := make([]slot, block)
		for i := range slots {
			slots[i] = slot{index: index, offset: 8 * i * u.lanes}
		}
		u.CMPQ(left, size)
		u.JL(smaller)
		u.place(again)
		body(slots, smaller)
		u.ADDQ(size, index)
		u.SUBQ(size, left)
		u.CMPQ(left, size)
		u.JGE(again)
		u.place(smaller)
	}
	done := u.newLabel()
	u.TESTQ(left, left)
	u.JZ(done)
	body([]slot{{index: index, tail: u.firstLanes(left)}}, done)
	u.place(done)
}

// each is sweep for a body that treats every vector alike; i counts within a block.
func (u *unit) each(n reg.Register, blocks []int, body func(i int, s slot)) {
	u.sweep(n, blocks, func(slots []slot, _ operand.LabelRef) {
		for i, s := range slots {
			body(i, s)
		}
	})
}

// firstLanes returns the mask of the first count lanes, and clobbers count.
func (u *unit) firstLanes(count reg.Register) mask {
	r := u.GP64()
	if u.wide() {
		k := u.K()
		u.MOVQ(operand.I32(-1), r)
		u.BZHIQ(count, r, r)
		u.KMOVB(r.As32(), k)
		return k
	}
	u.LEAQ(u.constants.base.Offset(32), r)
	u.NEGQ(count)
	return u.apply(u.VMOVUPD, operand.Mem{Base: r, Index: count, Scale: 8})
}

// repeat runs body as many times as the memory at count says, which may be none.
func (u *unit) repeat(count operand.Op, body func(j reg.Register)) {
	j, again, done := u.GP64(), u.newLabel(), u.newLabel()
	u.XORQ(j, j)
	u.CMPQ(j, count)
	u.JGE(done)
	u.place(again)
	body(j)
	u.INCQ(j)
	u.CMPQ(j, count)
	u.JL(again)
	u.place(done)
}

// zeros returns n accumulators.
func (u *unit) zeros(n int) []vector {
	v := make([]vector, n)
	for i := range v {
		v[i] = u.num(0)
	}
	return v
}

package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var linear = []kernel{
	{"combine", "dst, base []float64, shift float64, columns [][]float64, weights []float64", "", combine},
	{"dots", "dst []float64, rows [][]float64, x []float64", "", dots},
	{"product", "c []float64, cStep int, a []float64, aStep, aAcross int, b []float64, bStep, m, k, n int, keep, scale float64", "", product},
	{"stage", "s *Stage, h float64", "", stage},
}

func combine(u *unit) {
	dst, n, base, weights := u.base("dst"), u.length("dst"), u.base("base"), u.base("weights")
	count, checked := u.length("columns"), u.newLabel()
	u.TESTQ(base, base)
	u.JZ(checked)
	u.CMPQ(u.length("base"), n)
	u.JL(unusual)
	u.place(checked)
	u.sweep(n, []int{8, 4, 2, 1}, func(slots []slot, _ operand.LabelRef) {
		sums, started := make([]vector, len(slots)), u.newLabel()
		for i := range sums {
			sums[i] = u.scalar("shift")
		}
		u.TESTQ(base, base)
		u.JZ(started)
		for i, s := range slots {
			u.VADDPD(u.load(base, s), sums[i], sums[i])
		}
		u.place(started)
		header := u.base("columns")
		u.repeat(count, func(j reg.Register) {
			// A short column is met in the first block, before anything is stored.
			column := u.sliceAt(header, 0, n)
			weight := u.broadcast(operand.Mem{Base: weights, Index: j, Scale: 8})
			for i, s := range slots {
				u.accumulate(sums[i], weight, u.load(column, s))
			}
			u.ADDQ(operand.U8(sliceSize), header)
		})
		for i, s := range slots {
			u.store(dst, s, sums[i])
		}
	})
}

// dots takes four rows to a pass, with two sums per row whatever the pass.
func dots(u *unit) {
	dst, left, header, x, n := u.base("dst"), u.length("dst"), u.base("rows"), u.base("x"), u.length("x")
	for _, count := range []int{4, 2, 1} {
		again, fewer := u.newLabel(), u.newLabel()
		u.place(again)
		u.CMPQ(left, operand.U8(count))
		u.JL(fewer)
		rows, sums := make([]reg.Register, count), u.zeros(2*count)
		for j := range rows {
			rows[j] = u.sliceAt(header, j*sliceSize, n)
		}
		u.each(n, []int{2, 1}, func(i int, s slot) {
			v := u.load(x, s)
			for j, row := range rows {
				u.accumulate(sums[2*j+i], v, u.load(row, s))
			}
		})
		for j := 0; j < count; j += 2 {
			first, to := u.add(sums[2*j], sums[2*j+1]), operand.Mem{Base: dst, Disp: 8 * j}
			if count == 1 {
				u.VMOVSD(u.totals(first, first).AsX(), to)
			} else {
				u.VMOVUPD(u.totals(first, u.add(sums[2*j+2], sums[2*j+3])).AsX(), to)
			}
		}
		u.ADDQ(operand.U8(8*count), dst)
		u.ADDQ(operand.U8(sliceSize*count), header)
		u.SUBQ(operand.U8(count), left)
		u.JMP(again)
		u.place(fewer)
	}
}

// product works on one panel of columns at a time, whose part of b stays in cache.
// The last vector of a narrow panel is masked.
func product(u *unit) {
	widest, widestMasked := 4, 4
	if !u.wide() {
		widest, widestMasked = 3, 2 // AVX2 has half the registers
	}
	column := u.GP64()
	u.XORQ(column, column)
	panels := func(width int, masked bool) {
		again, narrower, left := u.newLabel(), u.newLabel(), u.integer("n")
		slots := make([]slot, width)
		for i := range slots {
			slots[i].offset = 8 * i * u.lanes
		}
		u.place(again)
		u.MOVQ(address(u.Param("n")), left)
		u.SUBQ(column, left)
		if masked {
			u.SUBQ(operand.U8((width-1)*u.lanes), left)
			u.JLE(narrower)
			lanes := u.GP64()
			u.MOVQ(operand.I32(int32(u.lanes)), lanes)
			u.CMPQ(left, lanes)
			u.CMOVQGT(lanes, left)
			slots[width-1].tail = u.firstLanes(left)
		} else {
			u.CMPQ(left, operand.U8(width*u.lanes))
			u.JL(narrower)
		}
		productPanel(u, column, slots)
		u.ADDQ(operand.U8(width*u.lanes), column)
		u.JMP(again)
		u.place(narrower)
	}
	panels(widest, false)
	for width := widestMasked; width > 0; width-- {
		panels(width, true)
	}
}

func (u *unit) integer(name string) reg.Register { return u.Load(u.Param(name), u.GP64()) }

// advance returns pointer moved on by that many elements, in the register to.
func (u *unit) advance(to, pointer, elements reg.Register) reg.Register {
	u.LEAQ(operand.Mem{Base: pointer, Index: elements, Scale: 8}, to)
	return to
}

// productPanel goes down a panel, keeping a tile of up to four rows of c in registers.
func productPanel(u *unit, column reg.Register, slots []slot) {
	c, top, left := u.advance(u.GP64(), u.base("c"), column), u.base("a"), u.integer("m")
	aStep, aAcross, bStep := u.integer("aStep"), u.integer("aAcross"), u.integer("bStep")
	for _, rows := range []int{4, 2, 1} {
		again, fewer := u.newLabel(), u.newLabel()
		u.place(again)
		u.CMPQ(left, operand.U8(rows))
		u.JL(fewer)
		tile, b := u.zeros(rows*len(slots)), u.advance(u.GP64(), u.base("b"), column)
		pairs := make([]reg.Register, (rows+1)/2) // each points at two rows of a
		for i := range pairs {
			pairs[i] = u.GP64()
			u.MOVQ(top, pairs[i])
			for range min(rows, 2) {
				u.advance(top, top, aStep)
			}
		}
		u.repeat(address(u.Param("k")), func(reg.Register) {
			row := make([]vector, len(slots))
			for i, s := range slots {
				row[i] = u.load(b, s)
			}
			for r := range rows {
				at := operand.Mem{Base: pairs[r/2]}
				if r%2 == 1 {
					at = at.Idx(aStep, 8)
				}
				factor := u.broadcast(at)
				for i, v := range row {
					u.accumulate(tile[r*len(slots)+i], factor, v)
				}
			}
			for _, pair := range pairs {
				u.advance(pair, pair, aAcross)
			}
			u.advance(b, b, bStep)
		})
		storeTile(u, c, tile, slots)
		u.SUBQ(operand.U8(rows), left)
		u.JMP(again)
		u.place(fewer)
	}
}

// storeTile sets the rows at c to keep·c + scale·tile, and moves c past them. It
// reads all before it writes any: a load waits for a masked store that overlaps it.
func storeTile(u *unit, c reg.Register, tile []vector, slots []slot) {
	scale, step, keep, ready := u.scalar("scale"), u.integer("cStep"), u.GP64(), u.newLabel()
	for _, v := range tile {
		u.VMULPD(scale, v, v)
	}
	eachVector := func(row reg.Register, f func(v vector, s slot)) {
		for i, v := range tile {
			f(v, slots[i%len(slots)])
			if (i+1)%len(slots) == 0 {
				u.advance(row, row, step)
			}
		}
	}
	u.MOVQ(address(u.Param("keep")), keep)
	u.SHLQ(operand.U8(1), keep)
	u.JZ(ready)
	factor, old := u.scalar("keep"), u.GP64()
	u.MOVQ(c, old)
	eachVector(old, func(v vector, s slot) { u.accumulate(v, factor, u.load(old, s)) })
	u.place(ready)
	eachVector(c, func(v vector, s slot) { u.store(c, s, v) })
}

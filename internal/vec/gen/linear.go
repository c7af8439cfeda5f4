package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

var linear = []kernel{
	{"combine", "dst, base []float64, shift float64, columns [][]float64, weights []float64", "", combine},
	{"dots", "dst []float64, rows [][]float64, x []float64", "", dots},
	{"rowTimes", "c, a, b []float64, k, n int", "", func(u *unit) { rowsTimes(u, 1, []int{8, 4, 2, 1}) }},
	{"fourRowsTimes", "c, a, b []float64, k, n int", "", func(u *unit) {
		blocks := []int{4, 2, 1}
		if !u.wide() {
			blocks = blocks[1:] // AVX2 has half the registers
		}
		rowsTimes(u, 4, blocks)
	}},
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

// rowsTimes multiplies some rows of a by b, keeping a tile of c in registers.
func rowsTimes(u *unit, rows int, blocks []int) {
	k, n := u.Load(u.Param("k"), u.GP64()), u.Load(u.Param("n"), u.GP64())
	advance := func(pointer, elements reg.Register) {
		u.LEAQ(operand.Mem{Base: pointer, Index: elements, Scale: 8}, pointer)
	}
	u.sweep(n, blocks, func(slots []slot, _ operand.LabelRef) {
		tile, b := u.zeros(rows*len(slots)), u.base("b")
		a := make([]reg.Register, rows)
		for r := range a {
			a[r] = u.base("a")
			for range r {
				advance(a[r], k)
			}
		}
		u.repeat(k, func(j reg.Register) {
			factors := make([]vector, rows)
			for r := range a {
				factors[r] = u.broadcast(operand.Mem{Base: a[r], Index: j, Scale: 8})
			}
			for i, s := range slots {
				v := u.load(b, s)
				for r, factor := range factors {
					u.accumulate(tile[r*len(slots)+i], factor, v)
				}
			}
			advance(b, n)
		})
		c := u.base("c")
		for r := range rows {
			for i, s := range slots {
				u.store(c, s, tile[r*len(slots)+i])
			}
			advance(c, n)
		}
	})
}

package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Processors' own gather instructions are no faster than single loads, and on some much slower.

var indexed = []kernel{
	{"gather", "dst, src []float64, index []int32", "", gather},
	{"sparseSums", "dst, src []float64, starts, index []int32", "", func(u *unit) { sparse(u, false) }},
	{"sparseDots", "dst, src []float64, starts, index []int32, weights []float64", "", func(u *unit) { sparse(u, true) }},
}

// reader loads src[index[k]]. An index that is out of range is left to the plain version, to panic on.
type reader struct {
	*unit
	src, size, index reg.Register
	k                reg.GPVirtual
}

func newReader(u *unit) reader {
	return reader{u, u.base("src"), u.length("src"), u.base("index"), u.GP64()}
}

func (r reader) element(position reg.Register) operand.Mem {
	r.CMPQ(position, r.size)
	r.JAE(unusual)
	return operand.Mem{Base: r.src, Index: position, Scale: 8}
}

// single returns element k in the low lane.
func (r reader) single() vector {
	position, v := r.GP64(), r.XMM()
	r.MOVLQSX(operand.Mem{Base: r.index, Index: r.k, Scale: 4}, position)
	r.VMOVSD(r.element(position), v)
	return v
}

// several returns 2, 4 or 8 elements, from k + offset on.
func (r reader) several(offset, count int) vector {
	if count == 2 {
		low, high, v := r.GP64(), r.GP64(), r.XMM()
		r.MOVQ(operand.Mem{Base: r.index, Index: r.k, Scale: 4, Disp: 4 * offset}, high)
		r.MOVL(high.As32(), low.As32())
		r.SHRQ(operand.U8(32), high)
		r.VMOVSD(r.element(low), v)
		r.VMOVHPD(r.element(high), v, v)
		return v
	}
	low, high, v := r.several(offset, count/2), r.several(offset+count/2, count/2), r.YMM()
	if count == 4 {
		r.VINSERTF128(operand.U8(1), high, low.AsY(), v)
	} else {
		v = r.ZMM()
		r.VINSERTF64X4(operand.U8(1), high, low.AsZ(), v)
	}
	return v
}

// upTo moves k to end in steps of each count in turn.
func (r reader) upTo(end reg.Register, counts []int, body func(count int)) {
	for _, count := range counts {
		again, fewer, next := r.newLabel(), r.newLabel(), r.GP64()
		r.place(again)
		r.LEAQ(operand.Mem{Base: r.k, Disp: count}, next)
		r.CMPQ(next, end)
		r.JG(fewer)
		body(count)
		r.MOVQ(next, r.k)
		if count == counts[0] { // a smaller step is taken at most once
			r.JMP(again)
		}
		r.place(fewer)
	}
}

func gather(u *unit) {
	r, dst := newReader(u), u.base("dst")
	u.XORQ(r.k, r.k)
	counts := []int{8, 4, 2, 1}
	if !u.wide() {
		counts = counts[1:]
	}
	r.upTo(u.length("dst"), counts, func(count int) {
		to := (operand.Mem{Base: dst, Index: r.k, Scale: 8})
		if count == 1 {
			u.VMOVSD(r.single(), to)
		} else {
			u.VMOVUPD(r.several(0, count), to)
		}
	})
}

func sparse(u *unit, weighted bool) {
	r, dst, starts := newReader(u), u.base("dst"), u.base("starts")
	var weights reg.Register
	if weighted {
		weights = u.base("weights")
	}
	add := func(sum, v vector, offset int, single bool) {
		weight := operand.Mem{Base: weights, Index: r.k, Scale: 8, Disp: 8 * offset}
		switch {
		case !weighted:
			u.VADDPD(v, sum, sum)
		case single:
			u.VFMADD231SD(weight, v, sum)
		default:
			u.VFMADD231PD(weight, v, sum)
		}
	}
	u.repeat(address(u.Param("dst").Len()), func(row reg.Register) {
		end, sum, other := u.GP64(), u.XMM(), u.XMM()
		u.MOVL(operand.Mem{Base: starts, Index: row, Scale: 4}, r.k.As32())
		u.MOVL(operand.Mem{Base: starts, Index: row, Scale: 4, Disp: 4}, end.As32())
		u.CMPQ(end, address(u.Param("index").Len()))
		u.JA(unusual)
		u.VXORPD(sum, sum, sum)
		u.VXORPD(other, other, other)
		r.upTo(end, []int{4, 2, 1}, func(count int) {
			if count == 1 {
				add(other, r.single(), 0, true)
				return
			}
			add(sum, r.several(0, 2), 0, false)
			if count == 4 {
				add(other, r.several(2, 2), 2, false)
			}
		})
		u.VADDPD(other, sum, sum)
		u.VUNPCKHPD(sum, sum, other)
		u.VADDSD(other, sum, sum)
		u.VMOVSD(sum, operand.Mem{Base: dst, Index: row, Scale: 8})
	})
}

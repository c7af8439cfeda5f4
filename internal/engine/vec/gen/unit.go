package main

import (
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// unit emits vector operations for one register width. Operations return a new
// register and leave their operands alone, unless they say otherwise.
type unit struct {
	*build.Context
	constants *pool
	lanes     int
	labels    int
}

type (
	vector = reg.VecVirtual
	// mask is a mask register in AVX-512, and lanes of all ones or zeros in AVX2.
	mask = reg.Register
)

// pool is the read-only table of constants. It opens with four words of ones
// and four of zeros, a window on which is any AVX2 tail mask.
type pool struct {
	ctx     *build.Context
	base    operand.Mem
	offsets map[uint64]int
	words   []uint64
}

func newPool(ctx *build.Context) *pool {
	p := &pool{ctx: ctx, base: ctx.StaticGlobal("constants"), offsets: map[uint64]int{}}
	ctx.DataAttributes(attr.RODATA | attr.NOPTR)
	for i := range 8 {
		p.add(uint64(int64(i/4 - 1)))
	}
	return p
}

func (p *pool) add(bits uint64) {
	p.ctx.AddDatum(8*len(p.words), operand.U64(bits))
	p.offsets[bits], p.words = 8*len(p.words), append(p.words, bits)
}

func (u *unit) wide() bool { return u.lanes == 8 }

func (u *unit) fresh() vector {
	if u.wide() {
		return u.ZMM()
	}
	return u.YMM()
}

func (u *unit) apply(op func(...operand.Op), operands ...operand.Op) vector {
	v := u.fresh()
	op(append(operands, v)...)
	return v
}

func (u *unit) broadcast(m operand.Op) vector { return u.apply(u.VBROADCASTSD, m) }

func (u *unit) bits(b uint64) vector {
	if _, ok := u.constants.offsets[b]; !ok {
		u.constants.add(b)
	}
	return u.broadcast(u.constants.base.Offset(u.constants.offsets[b]))
}

func (u *unit) num(v float64) vector { return u.bits(math.Float64bits(v)) }

const signBit = 1 << 63

func (u *unit) clone(a vector) vector     { return u.apply(u.VMOVAPD, a) }
func (u *unit) add(a, b vector) vector    { return u.apply(u.VADDPD, b, a) }
func (u *unit) sub(a, b vector) vector    { return u.apply(u.VSUBPD, b, a) }
func (u *unit) mul(a, b vector) vector    { return u.apply(u.VMULPD, b, a) }
func (u *unit) div(a, b vector) vector    { return u.apply(u.VDIVPD, b, a) }
func (u *unit) and(a, b vector) vector    { return u.apply(u.VANDPD, b, a) }
func (u *unit) or(a, b vector) vector     { return u.apply(u.VORPD, b, a) }
func (u *unit) addInt(a, b vector) vector { return u.apply(u.VPADDQ, b, a) }
func (u *unit) abs(a vector) vector       { return u.and(a, u.bits(signBit-1)) }
func (u *unit) negAbs(a vector) vector    { return u.or(a, u.bits(signBit)) }
func (u *unit) neg(a vector) vector       { return u.apply(u.VXORPD, a, u.bits(signBit)) }

// withSign gives a, which is 0 or has that sign already, the sign of b.
func (u *unit) withSign(a, b vector) vector { return u.or(a, u.and(b, u.bits(signBit))) }

// min and max return b if either operand is NaN.
func (u *unit) min(a, b vector) vector { return u.apply(u.VMINPD, b, a) }
func (u *unit) max(a, b vector) vector { return u.apply(u.VMAXPD, b, a) }

// fma returns a·b + c.
func (u *unit) fma(a, b, c vector) vector { return u.accumulate(u.clone(c), a, b) }

// fnma returns c - a·b.
func (u *unit) fnma(a, b, c vector) vector {
	v := u.clone(c)
	u.VFNMADD231PD(b, a, v)
	return v
}

// accumulate adds a·b to total in place.
func (u *unit) accumulate(total, a, b vector) vector {
	u.VFMADD231PD(b, a, total)
	return total
}

// Predicates of VCMPPD. Those that begin with "not" are true of NaN.
const (
	equal          = 0
	less           = 1
	lessOrEqual    = 2
	unordered      = 3
	notEqual       = 4
	notLessOrEqual = 6
	notGreater     = 10
)

func (u *unit) compare(a vector, predicate uint8, b vector) mask {
	if !u.wide() {
		return u.apply(u.VCMPPD, operand.U8(predicate), b, a)
	}
	k := u.K()
	u.VCMPPD(operand.U8(predicate), b, a, k)
	return k
}

// truth returns 1 where the comparison holds and 0 elsewhere.
func (u *unit) truth(a vector, predicate uint8, b vector) vector {
	return u.pick(u.compare(a, predicate, b), u.one(), u.num(0))
}

func (u *unit) either(a, b mask) mask {
	if !u.wide() {
		return u.apply(u.VORPD, a, b)
	}
	k := u.K()
	u.KORB(a, b, k)
	return k
}

// outside marks the lanes that are NaN or not in [lo, hi].
func (u *unit) outside(x, lo, hi vector) mask {
	return u.either(u.compare(x, less, lo), u.compare(x, notLessOrEqual, hi))
}

// pick returns a where m is set and b elsewhere.
func (u *unit) pick(m mask, a, b vector) vector {
	if u.wide() {
		v := u.clone(b)
		u.VMOVAPD(a, m, v)
		return v
	}
	v := u.fresh()
	u.VBLENDVPD(m, a, b, v)
	return v
}

// test sets the zero flag if no lane of m is set.
func (u *unit) test(m mask) {
	if u.wide() {
		u.KORTESTB(m, m)
	} else {
		u.VTESTPD(m, m)
	}
}

// patch replaces the marked lanes of v, in place, by those of value(), which is
// not computed if there are none.
func (u *unit) patch(v vector, m mask, value func() vector) {
	done := u.newLabel()
	u.test(m)
	u.JZ(done)
	u.VMOVAPD(u.pick(m, value(), v), v)
	u.place(done)
}

// totals returns the sum of a's lanes in every even lane, and of b's in every odd one.
func (u *unit) totals(a, b vector) vector { return u.across(a, b, u.add) }

// across is totals for any way of combining two numbers.
func (u *unit) across(a, b vector, f func(a, b vector) vector) vector {
	v := f(u.apply(u.VUNPCKLPD, b, a), u.apply(u.VUNPCKHPD, b, a))
	if !u.wide() {
		return f(v, u.apply(u.VPERMPD, operand.U8(0b01001110), v))
	}
	for _, swap := range []operand.U8{0b01001110, 0b10110001} {
		v = f(v, u.apply(u.VSHUFF64X2, swap, v, v))
	}
	return v
}

// polynomial returns Σ c[i]·xⁱ, by Horner's rule on the even and the odd terms
// side by side, which halves the latency.
func (u *unit) polynomial(x vector, c []float64) vector {
	square := u.mul(x, x)
	var halves [2]vector
	for i := len(c) - 1; i >= 0; i-- {
		term := u.num(c[i])
		higher := halves[i%2]
		if higher != nil {
			u.accumulate(term, higher, square)
		}
		halves[i%2] = term
	}
	return u.accumulate(halves[0], halves[1], x)
}

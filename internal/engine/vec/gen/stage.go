package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets of the fields of vec.Stage.
const (
	stageSums = sliceSize * iota
	stageWeights
	stageState
	stageNext
	stageY
	stageF
	stageJacobian
	stageForcing
	stageTaken
	stageStride
	stageInner = stageStride + 8
	lengthOf   = 8 // added to the offset of a slice
)

// stage goes from the last vector of each row to the first, whose first lane is then y.
func stage(u *unit) {
	s, h := u.integer("s"), u.scalar("h")
	field := func(offset int) operand.Mem { return operand.Mem{Base: s, Disp: offset} }
	at := func(offset int, index reg.Register) reg.Register {
		return u.advance(u.GP64(), u.word(s, offset), index)
	}
	here := func(pointer reg.Register) operand.Mem { return operand.Mem{Base: pointer} }
	width, size, earlier := u.word(s, stageTaken+lengthOf), u.word(s, stageState+lengthOf), u.word(s, stageWeights+lengthOf)
	u.DECQ(earlier)
	weight := u.broadcast(here(at(stageWeights, earlier)))
	one := u.GP64()
	u.MOVQ(operand.I32(1), one)
	first := u.firstLanes(one)
	u.repeat(field(stageY+lengthOf), func(row reg.Register) {
		column, derivatives, again, later := u.word(s, stageTaken+lengthOf), u.word(s, stageStride), u.newLabel(), u.newLabel()
		u.IMULQ(row, derivatives)
		u.place(again)
		u.SUBQ(operand.U8(u.lanes), column)

		forcing := u.load(at(stageForcing, derivatives), slot{index: column})
		taken := u.compare(u.load(u.word(s, stageTaken), slot{index: column}), notEqual, u.num(0))
		slope, state, jacobian := u.num(0), at(stageState, column), at(stageJacobian, derivatives)
		u.repeat(field(stageInner), func(j reg.Register) {
			u.accumulate(slope, u.broadcast(here(jacobian).Idx(j, 8)), u.load(state, slot{}))
			u.advance(state, state, width)
		})
		slope = u.mul(u.add(slope, u.pick(taken, forcing, u.num(0))), h)

		element := u.GP64()
		u.MOVQ(row, element)
		u.IMULQ(width, element)
		u.ADDQ(column, element)
		sum, source, weights := u.num(0), at(stageSums, element), u.word(s, stageWeights)
		u.repeat(earlier, func(j reg.Register) {
			u.accumulate(sum, u.broadcast(here(weights).Idx(j, 8)), u.load(source, slot{}))
			u.advance(source, source, size)
		})

		u.TESTQ(column, column)
		u.JNZ(later)
		f := u.mul(u.broadcast(here(at(stageF, row))), h) // y does not wait for the sensitivities
		u.VMOVSD(u.fma(weight, f, sum).AsX(), here(at(stageY, row)))
		u.VMOVAPD(u.pick(first, f, slope), slope)
		u.place(later)
		u.store(source, slot{}, slope)
		u.store(at(stageNext, element), slot{}, u.accumulate(sum, weight, slope))
		u.TESTQ(column, column)
		u.JNZ(again)
	})
}

func errorRatio(u *unit) {
	errs, before, after, worst := u.base("errs"), u.base("before"), u.base("after"), u.num(0)
	u.each(u.length("errs"), single, func(_ int, s slot) {
		start := u.load(before, s)
		size := u.add(u.abs(start), u.abs(u.sub(u.load(after, s), start)))
		allowed := u.accumulate(u.scalar("absolute"), u.scalar("relative"), size)
		if s.tail != nil {
			allowed = u.pick(s.tail, allowed, u.one())
		}
		ratio := u.div(u.abs(u.load(errs, s)), allowed)
		bad := u.compare(u.add(ratio, allowed), notLessOrEqual, u.num(math.MaxFloat64))
		u.VMAXPD(u.pick(bad, u.num(math.Inf(1)), ratio), worst, worst)
	})
	u.VMOVSD(u.across(worst, worst, u.max).AsX(), address(u.ReturnIndex(0)))
}

package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// betaFraction takes the steps of special.BetaFraction, with its names, until every lane has settled.
// The operands and the sums stay in memory, which leaves AVX2 enough registers.
func betaFraction(u *unit) {
	const mostTerms = 1000
	bases := map[string]reg.Register{}
	for _, name := range []string{"value", "slope", "a", "b", "x", "y", "inA"} {
		bases[name] = u.base(name)
	}
	s, nextVector, done := slot{index: u.GP64()}, u.newLabel(), u.newLabel()
	get := func(name string) vector { return u.load(bases[name], s) }
	set := func(to, v vector) { u.VMOVAPD(v, to) }
	lambda := func() vector { return u.add(u.fnma(get("b"), get("x"), u.mul(get("a"), get("y"))), u.one()) }
	lambdaSlope := func() vector { return u.pick(u.compare(get("inA"), equal, u.one()), get("y"), u.neg(get("x"))) }
	pSlope := func(r, p vector) vector { return u.mul(u.fnma(r, p, r), get("inA")) }

	u.XORQ(s.index, s.index)
	u.place(nextVector)
	u.CMPQ(s.index, u.length("value"))
	u.JGE(done)
	k, r := u.one(), u.div(u.one(), u.add(get("a"), u.one()))
	p := u.mul(r, get("a"))
	u.store(bases["value"], s, u.mul(lambda(), p))
	u.store(bases["slope"], s, u.accumulate(u.mul(lambdaSlope(), p), pSlope(r, p), lambda()))
	d, dSlope, e, eSlope := u.num(0), u.num(0), u.one(), u.num(0)
	left, again, settled := u.GP64(), u.newLabel(), u.newLabel()
	u.MOVQ(operand.I32(mostTerms), left)
	u.place(again)

	v := u.mul(u.mul(k, get("x")), r)
	w := u.mul(v, u.sub(get("b"), k))
	wSlope := u.fnma(u.fma(r, w, v), get("inA"), v)
	q := u.mul(u.add(u.add(get("a"), get("b")), u.sub(k, u.one())), get("x"))
	topSlope := u.mul(u.accumulate(u.mul(pSlope(r, p), w), wSlope, p), q)
	top := u.mul(w, p)
	u.accumulate(topSlope, top, get("x"))
	top = u.mul(top, q)

	set(r, u.div(u.one(), u.accumulate(u.add(get("a"), u.one()), k, u.num(2))))
	set(p, u.mul(u.add(get("a"), k), r))
	h := u.accumulate(lambda(), k, u.add(get("y"), u.one()))
	bottom := u.accumulate(u.add(k, w), p, h)
	bottomSlope := u.accumulate(wSlope, pSlope(r, p), h)
	u.accumulate(bottomSlope, lambdaSlope(), p)

	u.accumulate(u.accumulate(bottomSlope, topSlope, d), top, dSlope)
	set(d, u.div(u.one(), u.accumulate(bottom, top, d)))
	set(dSlope, u.mul(u.mul(u.neg(d), d), bottomSlope))
	t, tSlope := u.mul(top, d), u.accumulate(u.mul(topSlope, d), top, dSlope)
	step, stepSlope := u.mul(e, t), u.accumulate(u.mul(eSlope, t), e, tSlope)
	sum := u.add(get("value"), step)
	u.store(bases["value"], s, sum)
	u.store(bases["slope"], s, u.add(get("slope"), stepSlope))

	// A lane that has settled takes steps of 0 from here on.
	moving := u.compare(u.mul(u.abs(sum), u.num(0x1p-53)), less, u.add(u.abs(step), u.abs(stepSlope)))
	set(eSlope, u.pick(moving, u.neg(u.accumulate(u.mul(stepSlope, d), step, dSlope)), u.num(0)))
	set(e, u.pick(moving, u.neg(u.mul(step, d)), u.num(0)))
	set(k, u.add(k, u.one()))
	u.test(moving)
	u.JZ(settled)
	u.DECQ(left)
	u.JNZ(again)
	u.store(bases["value"], s, u.pick(moving, u.num(math.NaN()), get("value")))
	u.place(settled)
	u.ADDQ(operand.U8(u.lanes), s.index)
	u.JMP(nextVector)
	u.place(done)
}

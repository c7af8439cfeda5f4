package solve

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/mixwell/mixwell/internal/base/turns"
	"github.com/mixwell/mixwell/internal/engine/dense"
	"github.com/mixwell/mixwell/internal/engine/vec"
)

// RootFinder solves f(y, θ) = 0 for y. It takes Newton steps, and damps those
// that do not reduce f in the manner of Levenberg and Marquardt.
type RootFinder struct {
	ctx               context.Context
	claim             *turns.Claim
	f                 Function
	n                 int
	in, out           []float64
	trialIn, trialOut []float64
	step, descent     []float64
	matrix            dense.LU
}

// NewRootFinder returns a solver for an f that maps [y, θ] to f and then its Jacobian in [y, θ].
func NewRootFinder(ctx context.Context, f Function, unknowns, parameters int) *RootFinder {
	n, in := unknowns, unknowns+parameters
	v := carve(in, n*(1+in), in, n*(1+in), n, n)
	return &RootFinder{ctx, turns.Of(ctx), f, n, v[0], v[1], v[2], v[3], v[4], v[5], dense.NewLU(n)}
}

// Solve sets y to a root near guess. It iterates to full precision, or for the
// given number of steps, and fails if the norm of f then exceeds tolerance.
func (r *RootFinder) Solve(y, guess, parameters []float64, tolerance float64, steps int) error {
	copy(r.in[copy(r.in, guess):], parameters)
	copy(r.trialIn, r.in)
	if err := r.f(r.in, r.out); err != nil {
		return err
	}
	for range min(steps, MaxSteps) {
		if err := r.claim.Yield(r.ctx); err != nil {
			return err
		}
		if !r.improve(r.norm(r.out) <= tolerance) {
			break
		}
	}
	if r.norm(r.out) <= tolerance {
		copy(y, r.in[:r.n])
		return nil
	}
	return cmp.Or(r.ctx.Err(), errors.New("no root was found within the function tolerance; try a better guess or more steps"))
}

func (r *RootFinder) norm(out []float64) float64 { return math.Sqrt(vec.Dot(out[:r.n], out)) }

func (r *RootFinder) jacobian() vec.Matrix { return vec.Rows(r.out[r.n:], len(r.in)) }

// factorJacobian factors ∂f/∂y, and reports whether it is invertible.
func (r *RootFinder) factorJacobian() bool {
	for i := range r.n {
		copy(r.matrix.Data[i*r.n:][:r.n], r.jacobian().From(i, 0).Data)
	}
	return r.matrix.Factor()
}

// improve moves to a point with a smaller residual, if it finds one. When only
// polishing, it tries the whole Newton step and no other.
func (r *RootFinder) improve(polishing bool) bool {
	n := r.n
	if r.factorJacobian() {
		copy(r.step, r.out)
		r.matrix.Solve(r.step)
		for share := 1.0; share > 1e-3; share /= 2 {
			moved := r.try(share)
			if moved || polishing {
				return moved
			}
		}
	}
	jacobian := r.jacobian()
	vec.Product(vec.Rows(r.descent, n), 0, 1, vec.Rows(r.out, n), jacobian, 1, n, n)
	for damping := 1e-9; damping < 1e20 && !polishing && r.claim.Yield(r.ctx) == nil; damping *= 10 {
		vec.Product(r.matrix.Matrix, 0, 1, jacobian.T(), jacobian, n, n, n)
		for i := range n {
			r.matrix.Data[i*n+i] += damping * max(r.matrix.Data[i*n+i], 1e-12)
		}
		copy(r.step, r.descent)
		if r.matrix.Factor() {
			r.matrix.Solve(r.step)
			if r.try(1) {
				return true
			}
		}
	}
	return false
}

func (r *RootFinder) try(share float64) bool {
	vec.AddScaled(r.trialIn[:r.n], r.in, -share, r.step)
	better := r.f(r.trialIn, r.trialOut) == nil && r.norm(r.trialOut) < r.norm(r.out)
	if better {
		r.in, r.out, r.trialIn, r.trialOut = r.trialIn, r.trialOut, r.in, r.out
	}
	return better
}

// Pull sets dst to the derivative of adjoint·y with respect to θ at the last
// root, by the implicit function theorem. It is NaN where the root is singular.
func (r *RootFinder) Pull(dst, adjoint []float64) {
	n := r.n
	if !r.factorJacobian() {
		vec.Fill(dst, math.NaN())
		return
	}
	vec.Affine(r.step, adjoint, -1, 0)
	r.matrix.SolveTransposed(r.step)
	vec.Product(vec.Rows(dst, 0), 0, 1, vec.Rows(r.step, n), r.jacobian().From(0, n), 1, n, len(dst))
}

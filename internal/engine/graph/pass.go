package graph

// Passes is a set of optimisations. Any subset gives the same values, rounding aside.
type Passes uint

// The optimisations. The first four act while a computation is traced, Native and Replay on how it runs, and the others are rows of [pipeline].
const (
	Static        Passes = 1 << iota // compile at all; without it the interpreter runs
	Share                            // make equal nodes once: common subexpression elimination
	CarryTotals                      // keep logarithms out of a recurrence in log-sum-exp
	NarrowChecks                     // check the sources of a sum in place of the sum
	Collect                          // merge chains of additions and scalings
	Thin                             // drop the zeros of sparse data
	Condense                         // add up the data in long sums of linear forms
	Factor                           // take shared factors out of long sums
	Squares                          // within Factor, replace sums of squared linear forms by their QR factor
	CrossProducts                    // within Factor, replace those with crossed groups by their sparse cross-product
	Fuse                             // let sums on the scalar tape compute their own products
	Vectorize                        // run classes as array operations
	Native                           // run the arithmetic of the scalar tape as machine code
	Replay                           // run the interpreter's records again where the inputs take the same path
	Shard                            // divide the tiles of a large plan for several cores
	AllPasses     = Shard<<1 - 1
)

// stage says when a pass runs.
type stage uint8

const (
	beforeGradient  stage = 1 << iota // on each value that is about to be differentiated
	afterGradient                     // on all the outputs, if any value was
	withoutGradient                   // on all the outputs, if none was
	afterTracing    = afterGradient | withoutGradient
)

type pass struct {
	name   string
	stages stage
	option Passes // 0 if it always runs
	run    func(*planner)
}

// pipeline lists the passes in their order. Each comment gives the reason for a row's place.
var pipeline = []pass{
	{"exact", beforeGradient | afterTracing, 0, (*planner).markExact},       // before anything regroups arithmetic
	{"collect", beforeGradient | afterTracing, Collect, (*planner).collect}, // the next three look for its linear nodes
	{"thin", beforeGradient, Thin, (*planner).thin},
	{"condense", beforeGradient | withoutGradient, Condense, (*planner).condense}, // would undo a transposed product
	{"factor", beforeGradient, Factor, (*planner).factor},
	{"compact", afterTracing, 0, (*planner).compact}, // renumbers, so nothing can be shared afterwards
	{"schedule", afterTracing, 0, (*planner).schedule},
	{"fuse", afterTracing, Fuse, (*planner).fuseProducts}, // needs the sizes of whole groups
	{"tile", afterTracing, Vectorize, (*planner).tile},
	{"shard", afterTracing, Shard, (*planner).shard}, // deals out tiles
	{"emit", afterTracing, 0, (*planner).emitPlan},
}

// runPasses runs the passes of one stage on the nodes that roots need.
func (b *Builder) runPasses(s stage, roots []Real) *planner {
	p := &planner{Builder: b, stage: s, roots: roots}
	p.inspect("trace")
	for _, pass := range pipeline {
		if pass.stages&s != 0 && b.passes&pass.option == pass.option {
			b.makeRoom()
			pass.run(p)
			p.inspect(pass.name)
		}
	}
	return p
}

// makeRoom charges for the working memory of the next pass.
func (b *Builder) makeRoom() { b.Charge(b.nodes.size*nodeSize/2 + b.terms.size*termSize) }

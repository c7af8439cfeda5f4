package graph

type plan struct{}

func (p *plan) newMachine(Env) Machine       { return nil }
func (b *Builder) compile(int, []Real) *plan { b.Interpret(); return nil }
func (b *Builder) simplify(y Real) Real      { return y }

// Cost is rough.
func (p *Program) Cost() int { return 10000 }

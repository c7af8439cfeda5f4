package types

import "slices"

// Overload is one form of a function.
//
// Signature is written as Stan spells types, "(array[] real, int) => vector",
// with these additions:
//
//	data real                  the argument may not depend on parameters
//	vector | row_vector        either
//	reals, ints                a number, or an array, vector or row vector of them
//	vectors, row_vectors       one or an array; vectors admits row vectors too
//	=> reals, ints, vectors    one item, or an array if an argument passed for one of these four is several
//	T, array[] T               any capital is any one type; where it recurs, the arguments are joined
//	... where V = vector | matrix, W = reals      limits what the capitals stand for
//	(real, vector) => vector   as a parameter: a function that takes and returns just those types
//	...                        ends both such a function and the signature: the further arguments are passed on
//
// For example "((real, vector, ...) => vector, vector, real, array[] real, ...) => array[] vector".
type Overload struct {
	Signature string
	// Rule, if set, types calls in place of Signature, which then only
	// describes it to users. The arguments are passed as they are, unpromoted.
	Rule func(args []Type) (result Type, ok bool)
	// Impl is whatever the evaluator needs to carry out the call.
	Impl any
}

// Library is the built-in functions.
type Library interface {
	// Overloads returns the forms of the function called name, or none.
	Overloads(name string) []*Overload
	// Names lists every function.
	Names() []string
}

// Validate reports a Signature that cannot be parsed. Such an overload matches no call.
func (o *Overload) Validate() error {
	if o.Rule != nil {
		return nil
	}
	_, err := parseTemplate(o.Signature)
	return err
}

// Match is an overload as it applies to one call.
type Match struct {
	Overload   *Overload
	Signature  // one parameter for each argument
	Promotions int
}

// Resolve returns the overload that takes args with the fewest promotions.
// Of equals it returns the first.
func Resolve(overloads []*Overload, args []Type) (best Match, found bool) {
	for _, o := range overloads {
		if m, ok := o.Match(args); ok && (!found || m.Promotions < best.Promotions) {
			best, found = m, true
			if m.Promotions == 0 {
				break
			}
		}
	}
	return best, found
}

// Match applies o to arguments of the given types.
func (o *Overload) Match(args []Type) (Match, bool) {
	m := Match{Overload: o}
	var ok bool
	if o.Rule != nil {
		for _, arg := range args {
			m.Params = append(m.Params, Param{Type: arg})
		}
		m.Result, ok = o.Rule(args)
		return m, ok
	}
	t, err := parseTemplate(o.Signature)
	if err != nil {
		return m, false
	}
	m.Signature, ok = instantiate(t, args)
	if ok {
		m.Promotions, ok = m.Accepts(args)
	}
	return m, ok
}

// Accepts counts the promotions with which s takes args, if it does.
func (s *Signature) Accepts(args []Type) (promotions int, ok bool) {
	if len(args) != len(s.Params) {
		return 0, false
	}
	for i, arg := range args {
		n, ok := Promotions(arg, s.Params[i].Type)
		if !ok {
			return 0, false
		}
		promotions += n
	}
	return promotions, true
}

// A binding is what a template's open parts stand for in one call.
type binding struct {
	variables map[string]Type
	several   bool    // a plural parameter was given a container
	passed    []Param // what a variadic function argument takes beyond its fixed parameters
}

func instantiate(t *template, args []Type) (Signature, bool) {
	if len(args) < len(t.parts) || (len(args) > len(t.parts) && !t.variadic) {
		return Signature{}, false
	}
	var b binding
	if !b.bindVariables(t, args) {
		return Signature{}, false
	}
	params := make([]Param, len(t.parts), len(args))
	for i, part := range t.parts {
		typ, ok := b.choose(part, args[i])
		if !ok {
			return Signature{}, false
		}
		params[i] = Param{Type: typ, Data: part.data}
	}
	return Signature{Params: append(params, b.passed...), Result: b.build(t.result)}, true
}

func (b *binding) bindVariables(t *template, args []Type) bool {
	for i, part := range t.parts {
		if part.variable == "" {
			continue
		}
		typ := args[i].Array(-part.depth)
		ok := typ.Depth >= 0 && (typ.IsNumeric() || typ.Kind == Tuple)
		if earlier, recurs := b.variables[part.variable]; ok && recurs {
			typ, ok = Join(earlier, typ)
		}
		limit := t.where[part.variable]
		if ok && limit != nil {
			typ, ok = b.choose(limit, typ)
		}
		if !ok {
			return false
		}
		if b.variables == nil {
			b.variables = map[string]Type{}
		}
		b.variables[part.variable] = typ
	}
	return true
}

// choose returns the type of p's set that arg reaches with the fewest promotions.
func (b *binding) choose(p *pattern, arg Type) (Type, bool) {
	if p.kind == Function {
		return arg, arg.Func != nil && b.fitsFunction(p, arg.Func)
	}
	if p.options == nil {
		typ := b.build(p)
		_, ok := Promotions(arg, typ)
		return typ, ok
	}
	best, fewest := Type{}, -1
	for _, option := range p.options {
		typ, ok := b.choose(option, arg.Array(-p.depth))
		n, _ := Promotions(arg, typ.Array(p.depth))
		if ok && (fewest < 0 || n < fewest) {
			best, fewest = typ, n
		}
	}
	if p.plural && best.Rank() > p.options[0].kind.Rank() {
		b.several = true
	}
	return best.Array(p.depth), fewest >= 0
}

func (b *binding) fitsFunction(p *pattern, f *Signature) bool {
	fixed := len(p.parts)
	if len(f.Params) < fixed || (len(f.Params) > fixed && !p.variadic) {
		return false
	}
	b.passed = append(b.passed, f.Params[fixed:]...)
	return f.Result.Equal(b.build(p.result)) && slices.EqualFunc(p.parts, f.Params[:fixed], func(part *pattern, param Param) bool {
		typ, ok := b.choose(part, param.Type)
		return ok && typ.Equal(param.Type)
	})
}

// build returns the one type that p stands for, once the arguments are bound.
func (b *binding) build(p *pattern) Type {
	switch {
	case p.variable != "":
		return b.variables[p.variable].Array(p.depth)
	case p.plural && b.several:
		return b.build(p.options[1]).Array(p.depth)
	case p.options != nil:
		return b.build(p.options[0]).Array(p.depth)
	}
	typ := Type{Kind: p.kind, Depth: p.depth}
	for _, slot := range p.parts {
		typ.Slots = append(typ.Slots, b.build(slot))
	}
	return typ
}

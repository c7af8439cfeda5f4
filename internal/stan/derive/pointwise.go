package derive

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/engine/dist"
	"github.com/mixwell/mixwell/internal/stan/flow"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
)

// Replicates returns lines for [WithGenerated] that draw each observed variable
// again, under its name with a suffix. An element that the model gives no
// distribution, such as the first of a series, keeps its observed value.
func Replicates(m *flow.Model, suffix string) ([]string, error) {
	var declarations []string
	lines, err := restate(m, func(t flow.Term) ([]string, error) {
		v := variateOf(m, t)
		if !flow.IsData(v.symbol) || truncation(t) != nil || readsObserved(m, t.Guards...) {
			return nil, source.Errorf(t.Stmt.Pos(), "this part of the likelihood is not a plain data ~ distribution")
		}
		name := v.symbol.Name + suffix
		declaration := fmt.Sprintf("%s %s = %s;", unconstrained(v.symbol.Decl.Type), name, v.symbol.Name)
		if !slices.Contains(declarations, declaration) {
			declarations = append(declarations, declaration)
		}
		o, err := observationOf(t, v)
		if err != nil {
			return nil, err
		}
		args := o.args
		if t.Density.User == nil && strings.Contains(o.family, "multinomial") {
			args = append(args, "sum("+element(v.symbol.Name, o.indices)+")")
		}
		value := fmt.Sprintf("%s_rng(%s)", o.family, strings.Join(args, ", "))
		if v.inverse != "" {
			value = fmt.Sprintf(v.inverse, value)
		}
		return o.each(element(name, o.indices) + " = " + value + ";"), nil
	})
	return append(declarations, lines...), err
}

// LogLikelihood returns lines for [WithGenerated] that put the log density of
// each observation in a variable of that name.
func LogLikelihood(m *flow.Model, name string) ([]string, error) {
	if len(m.Observed()) > 1 {
		return nil, source.Errorf(m.Program.Spans[syntax.Model], "several variables are observed, so it is for you to say what one observation is")
	}
	var sizes []string
	lines, err := restate(m, func(t flow.Term) ([]string, error) {
		o, density, err := pointwiseDensity(m, t)
		if err != nil {
			return nil, err
		}
		if len(o.indices) == 0 || sizes != nil && len(sizes) != len(o.indices) {
			return nil, errNotPointwise(t)
		}
		sizes = sizesOf(m.Observed()[0])[:len(o.indices)]
		return o.each(element(name, o.indices) + " += " + density + ";"), nil
	})
	declaration := "array[%[1]s] real %[2]s = rep_array(0.0, %[1]s);"
	if len(sizes) == 1 {
		declaration = "vector[%[1]s] %[2]s = zeros_vector(%[1]s);"
	}
	return append([]string{fmt.Sprintf(declaration, strings.Join(sizes, ", "), name)}, lines...), err
}

func errNotPointwise(t flow.Term) error {
	return source.Errorf(t.Stmt.Pos(), "this part of the likelihood cannot be split into one term for each observation")
}

var normalized = strings.NewReplacer("_lupdf", "_lpdf", "_lupmf", "_lpmf")

// pointwiseDensity returns the observation that a term scores, and the expression of its score.
func pointwiseDensity(m *flow.Model, t flow.Term) (o observation, density string, err error) {
	v := variateOf(m, t)
	// The density of a transformed response would lack its Jacobian, and mislead a comparison.
	if truncation(t) != nil || v.inverse != "" || len(m.Observed()) == 0 {
		return o, "", errNotPointwise(t)
	}
	if v.symbol == m.Observed()[0] {
		o, err = observationOf(t, v)
		suffix := t.Density.Name[strings.LastIndex(t.Density.Name, "_"):]
		return o, densityCall(o.family+suffix, element(v.symbol.Name, o.indices), o.args), err
	}
	// A mixture or a tail probability belongs to the one element that it reads.
	part := onlyElement(m.Observed()[0], t.Exprs())
	if part == nil {
		return o, "", errNotPointwise(t)
	}
	o.indices, _ = indexTexts(part, "")
	if t.Density != nil {
		return o, densityCall(t.Density.Name, text(t.Density.Args[0]), texts(t.Density.Args[1:])), nil
	}
	if increment, ok := t.Stmt.(*syntax.Increment); ok {
		return o, normalized.Replace(text(increment.Value)), nil
	}
	return o, "", errNotPointwise(t)
}

func densityCall(function, variate string, args []string) string {
	if len(args) == 0 {
		return function + "(" + variate + ")"
	}
	return fmt.Sprintf("%s(%s | %s)", function, variate, strings.Join(args, ", "))
}

// onlyElement returns the one number of a variable that the expressions read, or nil if they read more or none.
func onlyElement(variable *syntax.Symbol, exprs []syntax.Expr) (part syntax.Expr) {
	mentions, same := 0, 0
	for _, expr := range exprs {
		syntax.WalkExpr(expr, func(e syntax.Expr) {
			root := syntax.Root(e)
			switch {
			case root == nil || root.Symbol != variable:
			case e == syntax.Expr(root):
				mentions++
			case e.Info().Type.IsScalar() && (part == nil || text(e) == text(part)):
				part, same = e, same+1
			}
		})
	}
	if same != mentions {
		return nil
	}
	return part
}

// observation is a density statement, vectorised or not, as it applies to one observation.
type observation struct {
	family string
	// indices place the observation in its variable, and args are the parameters of its distribution.
	indices, args []string
	// loop, if not empty, runs over the statement's observations, after the lines of setup.
	loop  string
	setup []string
}

// each returns the lines that run a statement for every observation.
func (o observation) each(statement string) []string {
	if o.loop == "" {
		return []string{statement}
	}
	lines := braced(o.loop, []string{statement})
	if o.setup == nil {
		return lines
	}
	return braced("", slices.Concat(o.setup, lines))
}

var identifier = regexp.MustCompile(`^\w+$`)

func observationOf(t flow.Term, v variate) (o observation, err error) {
	args, shape, program := argumentsOf(t), v.part.Info().Type, t.Stmt.Pos().File.Text
	o.family = t.Family()
	vectorised := t.Density.User == nil && shape.Depth > 0 && shape.Kind != types.Int
	if !isJoint(t) {
		o.family, args = plainFamily(o.family, args)
		vectorised = !shape.IsScalar()
	}
	counter, count := "", "size("+text(v.part)+")"
	if _, whole := v.part.(*syntax.Ident); whole && vectorised {
		count = sizesOf(v.symbol)[0]
	}
	if vectorised {
		counter = unused("n", program)
		o.loop = fmt.Sprintf("for (%s in 1:%s) ", counter, count)
	}
	var placed bool
	o.indices, placed = indexTexts(v.part, counter)
	if !placed || !isJoint(t) && shape.Rank() > 1 {
		return o, errNotPointwise(t)
	}
	for i, arg := range args {
		at, shares := sharedVector[o.family]
		takesVector := isJoint(t) || shares && at == i
		switch {
		case arg.IsScalar() || !vectorised && takesVector || takesVector && arg.Depth == 0:
			o.args = append(o.args, arg.text)
		case !vectorised:
			return o, errNotPointwise(t)
		case identifier.MatchString(arg.text):
			o.args = append(o.args, arg.text+"["+counter+"]")
		case takesVector:
			o.args = append(o.args, "("+arg.text+")["+counter+"]")
		default: // computed once, and not for each observation
			name := unused(parameterName(o.family, i), program)
			o.setup = append(o.setup, fmt.Sprintf("%s %s = %s;", sized(arg.Type, count), name, arg.text))
			o.args = append(o.args, name+"["+counter+"]")
		}
	}
	return o, nil
}

func parameterName(family string, i int) string {
	f := dist.Lookup(family)
	if f != nil && i < len(f.Params) {
		return f.Params[i].Name + "_n"
	}
	return fmt.Sprintf("argument%d_n", i+1)
}

// sized writes the type of a vector or of an array of numbers.
func sized(t types.Type, size string) string {
	if t.Depth > 0 {
		return fmt.Sprintf("array[%s] %s", size, t.Kind)
	}
	return fmt.Sprintf("%s[%s]", t.Kind, size)
}

func sizesOf(v *syntax.Symbol) []string {
	return texts(slices.Concat(v.Decl.Type.ArrayDims, v.Decl.Type.Sizes))
}

func element(name string, indices []string) string {
	if len(indices) == 0 {
		return name
	}
	return name + "[" + strings.Join(indices, ", ") + "]"
}

// indexTexts returns the indices, within its variable, of the counter-th item of a
// part, or without a counter those of the part itself. That takes single indices,
// of which the counter can stand for one.
func indexTexts(part syntax.Expr, counter string) (indices []string, ok bool) {
	if indexed, isIndexed := part.(*syntax.Indexed); isIndexed {
		indices, ok = indexTexts(indexed.X, "")
		if !ok {
			return nil, false
		}
		for _, index := range indexed.Indices {
			switch {
			case index.Kind == syntax.Single:
				indices = append(indices, text(index.At))
				continue
			case counter == "":
				return nil, false
			case index.Kind == syntax.Multi:
				indices = append(indices, text(index.At)+"["+counter+"]")
			case index.From == nil:
				indices = append(indices, counter)
			default:
				indices = append(indices, fmt.Sprintf("(%s) + %s - 1", text(index.From), counter))
			}
			counter = ""
		}
	}
	if counter != "" {
		indices = append(indices, counter)
	}
	return indices, true
}

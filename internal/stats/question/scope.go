package question

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
	"github.com/mixwell/mixwell/internal/stan/types"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Posterior lists and selects the variables that have draws.
type Posterior interface {
	Bases() []string
	Has(name string) bool
	Variable(name string) (draws.Variable, bool)
	Select(patterns ...string) ([]draws.Variable, error)
}

// Scope is what the names in an expression can mean.
type Scope struct {
	Posterior
	// Coefficients lets x be called b_x too, and (Intercept) Intercept or b_Intercept.
	Coefficients bool
	// Data is read only for a name that is not a variable's.
	Data func() (data.Set, error)
	// Declared holds the types of the program's variables, if there is a program.
	Declared map[string]types.Type
	// Labelled lists the arrays whose indices are labels. Each is a vector, in the order of its elements.
	Labelled []string
}

// operand is what one name of an expression stands for: variables, in row-major order, or else data.
type operand struct {
	data.Value
	name      string // as it was typed
	declared  types.Type
	variables []draws.Variable
}

// extendedName matches, longest first, text between backticks, or a word of any
// script that may hold dots and may have a list in square brackets after it.
var extendedName = lazy.Regexp("^(?:`[^`\n]+`|(\\pL[\\pL\\pN_.]*)(?:\\[[^][]*])?)")

// nameLength takes an element, such as y_rep[3] or r_g[north,x], as one name.
// Its array then need be neither read nor indexed by numbers.
func (s *Scope) nameLength(rest string) int {
	match := extendedName().FindStringSubmatch(rest)
	switch {
	case match == nil:
		return 0
	case match[1] == "" || s.Has(s.meant(match[0])):
		return len(match[0])
	case s.Has(s.meant(match[1])) || !strings.HasSuffix(match[1], "."):
		return len(match[1])
	}
	return s.nameLength(strings.TrimRight(match[1], ".")) // as in a.*b
}

// meant returns the name that the posterior has for one that was typed.
func (s *Scope) meant(typed string) string {
	name := strings.Trim(typed, "`")
	for _, spelling := range []string{name, strings.ReplaceAll(name, ", ", ",")} {
		if s.Has(spelling) {
			return spelling
		}
	}
	coefficient := strings.TrimPrefix(name, "b_")
	for _, spelling := range []string{coefficient, "(" + coefficient + ")"} {
		if v, ok := s.Variable(spelling); ok && s.Coefficients && v.Main() {
			return spelling
		}
	}
	return name
}

// Knows reports whether a name already means something.
func (s *Scope) Knows(name string) (bool, error) {
	set, err := s.Data()
	_, isData := set[name]
	return isData || s.Has(s.meant(name)), err
}

// operands resolves each distinct name of an expression.
func (s *Scope) operands(tree syntax.Expr) (all []operand, err error) {
	var errs source.Errors
	seen := map[string]bool{}
	syntax.WalkExpr(tree, func(e syntax.Expr) {
		id, ok := e.(*syntax.Ident)
		if !ok || seen[id.Name] {
			return
		}
		seen[id.Name] = true
		o, err := s.operand(id)
		if located, ok := errors.AsType[*source.Error](err); ok && located.File == id.Span.File {
			errs = append(errs, located)
		} else if err != nil {
			errs = append(errs, source.Errorf(id.Span, "%v", err))
		}
		all = append(all, o)
	})
	return all, errs.Err()
}

func (s *Scope) operand(id *syntax.Ident) (o operand, err error) {
	name := s.meant(id.Name)
	o.name = id.Name
	v, scalar := s.Variable(name)
	switch {
	case scalar:
		o.variables = []draws.Variable{v}
	case s.Has(name) && !slices.Contains(s.Labelled, name):
		o.variables, err = s.Select(name)
		if err == nil {
			o.variables, o.Dims, err = rebuild(o.variables)
		}
	case s.Has(name) || strings.ContainsAny(name, "*["):
		o.variables, err = s.Select(name)
		o.Dims = []int{len(o.variables)}
	default:
		o.Value, err = s.datum(id, name)
	}
	o.declared = o.typeGiven(s.Declared[name])
	return o, err
}

func (s *Scope) datum(id *syntax.Ident, name string) (data.Value, error) {
	set, err := s.Data()
	value, ok := set[name]
	switch {
	case err != nil:
		return value, err
	case ok && (value.Items != nil || s.Declared[name].Kind.IsComplex()):
		return value, fmt.Errorf("%s is a tuple or complex, which a question cannot take from the data", name)
	case ok:
		return value, nil
	}
	names := slices.Concat(s.Bases(), set.Names())
	if s.Coefficients && strings.HasPrefix(name, "b_") {
		for _, base := range s.Bases() {
			names = append(names, "b_"+strings.Trim(base, "()"))
		}
	}
	e := source.Errorf(id.Span, "the fit has no variable %q", name)
	if near, ok := source.Nearest(name, names); ok {
		return value, e.WithHint("did you mean %s?", s.Spell(near))
	}
	const shown = 12
	names = slices.DeleteFunc(slices.Clone(s.Bases()), func(name string) bool { return strings.HasSuffix(name, "__") })
	for i, name := range names[:min(len(names), shown)] {
		names[i] = s.Spell(name)
	}
	if len(names) > shown {
		names = append(names[:shown], "…")
	}
	return value, e.WithHint("it has %s", strings.Join(names, ", "))
}

// Spell returns a name as an expression must have it: between backticks, if need be.
func (s *Scope) Spell(name string) string {
	tree, _ := syntax.ParseExpr(&source.File{Text: name}, s.nameLength)
	if id, ok := tree.(*syntax.Ident); ok && id.Name == name {
		return name
	}
	return "`" + name + "`"
}

func plain(k types.Kind) bool {
	return slices.Contains([]types.Kind{types.Int, types.Real, types.Vector, types.RowVector, types.Matrix}, k)
}

// typeGiven returns the declared type if it suits the operand, and otherwise a
// scalar, a vector, a matrix or an array of matrices. Draws are never ints.
func (o operand) typeGiven(t types.Type) types.Type {
	rank := len(o.Dims)
	if !plain(t.Kind) || t.Depth+t.Kind.Rank() != rank {
		t = []types.Kind{types.Real, types.Vector, types.Matrix}[min(rank, 2)].Type().Array(max(rank-2, 0))
		if rank == 0 && o.Integer {
			t.Kind = types.Int
		}
	}
	if t.Kind == types.Int && o.variables != nil {
		t.Kind = types.Real
	}
	return t
}

// rebuild finds the sizes of an array from the names of its elements, and puts these in row-major order.
func rebuild(elements []draws.Variable) (ordered []draws.Variable, dims []int, err error) {
	first := elements[0]
	irregular := fmt.Errorf("the elements of %s are not numbered 1, 2, 3 and so on: name one, as in `%s`, or make a vector of several with *, as in `%s[*]`",
		first.Base, first.Name, first.Base)
	indices := make([][]int, len(elements))
	for i, v := range elements {
		_, texts := draws.Split(v.Name)
		if i == 0 {
			dims = make([]int, len(texts))
		}
		if len(texts) != len(dims) {
			return nil, nil, irregular
		}
		for k, text := range texts {
			index, err := strconv.Atoi(strings.TrimSpace(text))
			if err != nil || index < 1 || index > len(elements) {
				return nil, nil, irregular
			}
			indices[i], dims[k] = append(indices[i], index), max(dims[k], index)
		}
	}
	ordered = make([]draws.Variable, len(elements))
	size := 1
	for _, n := range dims {
		size = min(size*n, len(elements)+1)
	}
	for i, v := range elements {
		position := 0
		for k, index := range indices[i] {
			position = position*dims[k] + index - 1
		}
		if size != len(elements) || ordered[position].Name != "" {
			return nil, nil, irregular
		}
		ordered[position] = v
	}
	return ordered, dims, nil
}

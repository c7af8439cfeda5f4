package fitcore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/mixwell/mixwell/internal/base/parallel"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/infer/sampler"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/lower"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// ReadIncludes reads the files that a program on disk includes, for
// [Request.Includes]. It looks in the program's folder and then in the others.
func ReadIncludes(program File, folders ...string) (map[string]string, error) {
	file, err := source.Decode(program.Name, program.Content)
	if err != nil || !strings.Contains(file.Text, "#include") {
		return nil, err
	}
	folders = append([]string{filepath.Dir(program.Name)}, folders...)
	includes := map[string]string{}
	_, err = syntax.Parse(file, func(name string) (*source.File, error) {
		included, err := findInclude(name, folders)
		if err == nil {
			includes[name] = included.Text
		}
		return included, err
	})
	return includes, err
}

func findInclude(name string, folders []string) (*source.File, error) {
	var paths []string
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, name))
	}
	if filepath.IsAbs(name) {
		paths = append(paths, name)
	}
	for _, path := range paths {
		file, err := ReadFile(path)
		if err == nil {
			return source.Decode(name, file.Content)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("it is not in %s; --include-path adds a folder", strings.Join(folders, " or "))
}

// include returns the request's own copies of included files, never the disk's.
func (r *Request) include() syntax.Include {
	if len(r.Includes) == 0 {
		return nil
	}
	return func(name string) (*source.File, error) {
		text, ok := r.Includes[name]
		if !ok {
			return nil, errors.New("it did not come with the program")
		}
		return &source.File{Name: name, Text: text}, nil
	}
}

func (r *Request) compile() (*lower.Program, error) {
	if !r.Program.Given() {
		return nil, errors.New("there is no model: give a Stan program, or a table and a formula")
	}
	file, err := source.Decode(r.programName(), r.Program.Content)
	if err != nil {
		return nil, err
	}
	return lower.Compile(file, r.include())
}

// prepare makes a request's program or formula ready to be fitted.
func prepare(ctx context.Context, r Request) (*target, error) {
	return guard(func() (*target, error) {
		if r.Formula != nil {
			return prepareFormula(ctx, r)
		}
		program, err := r.compile()
		if err != nil {
			return nil, err
		}
		return prepareProgram(ctx, r, program)
	})
}

func prepareProgram(ctx context.Context, r Request, program *lower.Program) (*target, error) {
	set, notes, err := r.programData(program.Tree.Variables(syntax.Data))
	if err != nil {
		return nil, err
	}
	t, err := bind(ctx, r, program, set)
	if err != nil {
		return nil, err
	}
	t.notes, t.warnings = append(notes, t.notes...), texts(program.Warnings)
	t.variables = showFirst(string(r.Program.Content), t.variables)
	return t, nil
}

func prepareFormula(ctx context.Context, r Request) (*target, error) {
	translated, err := translateFormula(ctx, r)
	if err != nil {
		return nil, err
	}
	program, err := lower.Compile(&source.File{Name: "formula.stan", Text: translated.program}, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: the program that it wrote for this formula is not valid:\n%w", parallel.ErrBug, err)
	}
	t, err := bind(ctx, r, program, translated.data)
	if err != nil {
		return nil, err
	}
	t.variables, t.onDemand = translated.arrange(t.variables), translated.onDemand
	t.generated, t.notes = translated.program, append(translated.notes, t.notes...)
	// The checker would warn only of how the program is written, which is not the user's doing.
	t.warnings, t.priors, t.predictors, t.adaptDelta = translated.warnings, translated.priors, translated.predictors, translated.adaptDelta
	return t, nil
}

var blockRoles = map[syntax.BlockKind]Block{syntax.Parameters: Parameter, syntax.TransformedParameters: Transformed, syntax.GeneratedQuantities: Generated}

// bind gives a program its data, with the seed and the initial values of r.
func bind(ctx context.Context, r Request, program *lower.Program, set data.Set) (*target, error) {
	output := &cappedOutput{}
	model, err := program.Bind(ctx, set, lower.Options{Seed: r.Settings.Seed, Print: output})
	if err == nil {
		count := 0
		for _, v := range model.Variables() {
			count += v.Size
		}
		err = checkVariableCount(count)
	}
	if err == nil {
		err = model.Prepare(ctx)
	}
	if err != nil {
		return nil, output.before(err)
	}
	names := model.Columns()
	t := &target{
		dim: model.Dim(), width: len(names), variables: make([]Variable, 0, len(names)), output: output, explain: model.Explain,
		newDensity: func(ctx context.Context, jacobian bool, _ cores) sampler.Density {
			return model.NewDensity(ctx, jacobian)
		},
		newWriter: func(ctx context.Context, rng *rand.Rand) writer { return model.NewWriter(ctx, rng) },
	}
	for _, v := range model.Variables() {
		for range v.Size {
			column := len(t.variables)
			t.variables = append(t.variables, Variable{
				Name: names[column], Base: v.Name, Block: blockRoles[v.Block], Integer: v.Integer,
				Lower: v.Lower, Upper: v.Upper, Line: v.Line, Column: column,
			})
		}
		if v.Block != syntax.GeneratedQuantities {
			t.settled = len(t.variables)
		}
	}
	return t, t.useInitialValues(r.Init, model)
}

func (t *target) useInitialValues(file File, model *lower.Model) error {
	values, err := readValues(file)
	if err != nil || len(values) == 0 {
		return err
	}
	t.initialize = func(x []float64) error { return model.Initialize(values, x) }
	parameters := map[string]bool{}
	for _, v := range model.Variables() {
		parameters[v.Name] = v.Block == syntax.Parameters
	}
	for _, name := range values.Names() {
		if !parameters[name] {
			t.notes = append(t.notes, fmt.Sprintf("The initial value of %s is not used, since the program has no such parameter.", name))
		}
	}
	return nil
}

func texts(warnings source.Errors) []string {
	lines := make([]string, len(warnings))
	for i, warning := range warnings {
		lines[i] = warning.Error()
	}
	return lines
}

// locate returns the place and the cause of a rejection.
func locate(err error) Rejection {
	rejection, ok := errors.AsType[*lower.Rejection](err)
	if !ok {
		return Rejection{Cause: err.Error()}
	}
	one := Rejection{Cause: rejection.Cause, Detail: rejection.Detail}
	if rejection.Span.File != nil {
		one.Place, one.Line = rejection.Span.String(), rejection.Span.Line()
	}
	return one
}

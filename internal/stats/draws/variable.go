// Package draws names the columns of a set of posterior draws and selects
// among them.
package draws

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lists"
)

// Block is the role of a variable in its model.
type Block string

// The roles of a variable.
const (
	Sampler     Block = "sampler" // lp__, divergent__ and the like
	Parameter   Block = "parameter"
	Transformed Block = "transformed"
	Group       Block = "group" // a group effect of a formula model, left out of default views
	Generated   Block = "generated"
)

// The columns that the sampler adds to each draw, named as CmdStan names them.
const (
	LogDensity = "lp__"
	AcceptStat = "accept_stat__"
	StepSize   = "stepsize__"
	TreeDepth  = "treedepth__"
	Leapfrogs  = "n_leapfrog__"
	Divergent  = "divergent__"
	Energy     = "energy__"
)

// Variable describes one scalar column of draws.
type Variable struct {
	Name    string // such as beta[3]
	Base    string // such as beta; the same as Name for a scalar
	Block   Block
	Integer bool
	// Lower and Upper are the declared bounds, infinite where none is known.
	Lower, Upper float64
	Line         int // of the declaration, or 0
	Column       int // the position among the fit's variables
}

// NewVariable returns an unbounded variable whose base is its name without indices.
func NewVariable(name string, block Block) Variable {
	base, _ := Split(name)
	return Variable{Name: name, Base: base, Block: block, Lower: math.Inf(-1), Upper: math.Inf(1)}
}

// Main reports whether summaries and plots show the variable by default.
func (v Variable) Main() bool { return v.Block == Parameter || v.Block == Transformed }

// Split separates a name such as Omega[1,2] into its base and its indices.
// A name that does not end in a pair of brackets is its own base.
func Split(name string) (base string, indices []string) {
	open := strings.IndexByte(name, '[')
	if open <= 0 || !strings.HasSuffix(name, "]") {
		return name, nil
	}
	return name[:open], strings.Split(name[open+1:len(name)-1], ",")
}

// Element names the element of an array at the given indices, which count from 1.
func Element(base string, indices ...int) string {
	if len(indices) == 0 {
		return base
	}
	name := append(make([]byte, 0, len(base)+8*len(indices)), base...)
	separator := byte('[')
	for _, index := range indices {
		name = strconv.AppendInt(append(name, separator), int64(index), 10)
		separator = ','
	}
	return string(append(name, ']'))
}

// Names returns the name of each variable.
func Names(variables []Variable) []string {
	return lists.Map(variables, func(v Variable) string { return v.Name })
}

// family is a run of variables that differ in name alone. Storing runs keeps
// the list of a fit with 100,000 variables quick to read.
type family struct {
	Base    string   `json:"base"`
	Block   Block    `json:"block"`
	Integer bool     `json:"integer,omitempty"`
	Lower   Number   `json:"lower"`
	Upper   Number   `json:"upper"`
	Line    int      `json:"line,omitempty"`
	Names   []string `json:"names"`
}

func (f *family) member(name string, column int) Variable {
	return Variable{name, f.Base, f.Block, f.Integer, float64(f.Lower), float64(f.Upper), f.Line, column}
}

// Encode returns the stored form of some lists of variables, end to end.
func Encode(lists ...[]Variable) ([]byte, error) {
	families := []family{}
	for _, variables := range lists {
		for len(variables) > 0 {
			v, count := variables[0], 1
			f := family{v.Base, v.Block, v.Integer, Number(v.Lower), Number(v.Upper), v.Line, nil}
			for count < len(variables) && f.member(variables[count].Name, variables[count].Column) == variables[count] {
				count++
			}
			f.Names = Names(variables[:count])
			families, variables = append(families, f), variables[count:]
		}
	}
	return json.Marshal(families)
}

// Decode is the inverse of Encode. It numbers the columns in order.
func Decode(content []byte) ([]Variable, error) {
	var families []family
	if err := json.Unmarshal(content, &families); err != nil {
		return nil, err
	}
	count := 0
	for _, f := range families {
		count += len(f.Names)
	}
	variables := make([]Variable, 0, count)
	for _, f := range families {
		for _, name := range f.Names {
			variables = append(variables, f.member(name, len(variables)))
		}
	}
	return variables, nil
}

package target

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mixwell/mixwell/internal/base/lazy"
	"github.com/mixwell/mixwell/internal/base/source"
	"github.com/mixwell/mixwell/internal/model/columns"
	"github.com/mixwell/mixwell/internal/model/table"
	"github.com/mixwell/mixwell/internal/stan/data"
	"github.com/mixwell/mixwell/internal/stan/syntax"
)

// valuesStart matches the start of Stan JSON, of an R dump, or of a file with only comments.
var valuesStart = lazy.Regexp("^(\\s|#.*(\n|$))*($|\\{|\\[\\s*[{\\[\"\\d]|[\"'`]?[\\w.]+[\"'`]?\\s*(<-|=\\s*[^\\s,;|]))")

// holdsTable reports whether a program's data are a table, by their name or else their content.
func (r *Source) holdsTable() bool {
	named := table.NamesTable(r.Data.Name)
	if named || r.ReleasedData {
		return named
	}
	const enough = 1 << 16 // bytes
	start, err := source.Decode(r.Data.Name, r.Data.Content[:min(enough, len(r.Data.Content))])
	extension := strings.ToLower(filepath.Ext(r.Data.Name))
	return err == nil && extension != ".json" && extension != ".r" && !valuesStart().MatchString(start.Text)
}

// programData reads the data of a program, with notes on what was inferred. A table fills the declared
// variables; see [columns.Fill]. With no declarations, each of its numeric columns is a variable.
func (r *Source) programData(declared []*syntax.Decl) (data.Set, []string, error) {
	if !r.holdsTable() {
		set, err := ReadValues(r.Data)
		return set, nil, err
	}
	t, err := table.ReadWith(r.Data.Name, r.Data.Content, table.Choices{Released: r.ReleasedData})
	if err != nil {
		return nil, nil, err
	}
	if declared != nil {
		return columns.Fill(declared, t)
	}
	set := data.Set{}
	for _, c := range t.Columns {
		if c.Kind != table.Text && c.Problem == "" {
			set[c.Name] = data.Vector(c.Numbers)
		}
	}
	return set, t.Notes, nil
}

// ReadValues reads Stan JSON or an R dump. No file gives no values.
func ReadValues(file File) (data.Set, error) {
	if !file.Given() {
		return data.Set{}, nil
	}
	set, err := data.Read(file.Name, file.Content)
	if err == nil {
		return set, nil
	}
	foreign := table.Foreign(file.Content)
	if foreign != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, foreign)
	}
	return nil, err
}

// ReadData returns the data that a request's Stan program is given.
func (r *Source) ReadData() (data.Set, error) {
	if r.Formula != nil {
		m, err := r.Regression()
		if err != nil {
			return nil, err
		}
		return m.Data(m.Fitted), nil
	}
	var declared []*syntax.Decl
	if r.Program.Given() && r.holdsTable() {
		program, err := r.Compile()
		if err != nil {
			return nil, err
		}
		declared = program.Tree.Variables(syntax.Data)
	}
	set, _, err := r.programData(declared)
	return set, err
}
